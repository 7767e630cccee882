"""The table of commands, and the running of one command line down to its exit code."""

import os
import sys
from importlib import import_module

import click

from appduct import __version__
from appduct.cli import failures
from appduct.cli.flags import add_global_options, flags, printing
from appduct.cli.options import examples, refuse_repeats
from appduct.system import prepare_output

# Each command, and the module of `appduct.cli` that has it under that name.
_MODULES = {
    "sessions": "sessions",
    "open": "open",
    "relay": "relay",
    "tools": "tools",
    "events": "events",
    "logs": "logs",
    "timeline": "timeline",
    "export": "export",
    "ui": "ui",
    "daemon": "daemon",
    "config": "daemon",
    "demo": "demo",
    "init": "init",
    "mcp": "agents",
    "skill": "agents",
    "keygen": "daemon",
    "doctor": "doctor",
}


class _LazyGroup(click.Group):
    """Imports a command only when it is named."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return add_global_options(getattr(import_module(f"appduct.cli.{_MODULES[cmd_name]}"), cmd_name))

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            name, command, rest = super().resolve_command(ctx, args)
        except click.exceptions.NoSuchCommand:
            raise click.exceptions.NoSuchCommand(args[0], possibilities=list(_MODULES), ctx=ctx) from None
        if command and not ctx.resilient_parsing:
            refuse_repeats(command, rest)
        return name, command, rest


@click.group(
    "appduct",
    cls=_LazyGroup,
    params=[
        printing("--version", help="Show the version and exit.", text=lambda _: f"appduct {__version__}")
    ],
    context_settings={"help_option_names": [], "max_content_width": 100},
    epilog=examples(
        "appduct demo",
        "appduct sessions link --qr --wait",
        "appduct tools call checkout --wait-for 'checkout_*'",
    ),
)
def root() -> None:
    """Call the tools of a running app, and read its events and logs."""


add_global_options(root)


def execute(words: list[str]) -> int:
    flags.reset()
    prepare_output()
    _replace_closed_streams()
    try:
        return _run(words)
    except BrokenPipeError:
        return 0  # The reader has all that it wants.
    except click.UsageError as error:
        flags.skim(words)
        return failures.report_usage(error)
    except Exception as error:
        return failures.report(error)
    finally:
        _discard_unwritable_output()


def _run(words: list[str]) -> int:
    # Not `root.main`, which has exit codes of its own for a closed pipe and for Ctrl-C.
    if instruction := os.environ.get("_APPDUCT_COMPLETE"):
        from click.shell_completion import shell_complete

        return shell_complete(root, {}, "appduct", "_APPDUCT_COMPLETE", instruction)
    try:
        with root.make_context("appduct", list(words)) as context:
            root.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except KeyboardInterrupt:
        raise failures.interrupted() from None
    return 0


def _replace_closed_streams() -> None:
    """After `2>&-`, Python has None for that stream."""
    for name in "stdin", "stdout", "stderr":
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115 (it lasts as long as the process)


def _discard_unwritable_output() -> None:
    """Python would try it again as it exits, then complain and change the exit code."""
    for stream in sys.stdout, sys.stderr:
        try:
            if not stream.closed:
                stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
