"""`appduct tools call`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
from msgspec.json import encode

from appduct.cli import options
from appduct.cli.call_arguments import read_input, read_pairs
from appduct.cli.failures import interrupted
from appduct.cli.flags import channel, flags
from appduct.cli.images import with_images_saved
from appduct.cli.options import examples, param
from appduct.cli.output import columns_of, hint, json_for_people, note, note_problems, succeed
from appduct.control.arguments import build
from appduct.control.channel import run_blocking
from appduct.control.rawjson import decode
from appduct.control.retrying import OnProgress, call_tool, failed_wait, read
from appduct.protocol.contract import (
    SESSIONS_LIST,
    TOOLS_DESCRIBE,
    Called,
    CallTool,
    DescribeTool,
    Notice,
    WaitFor,
)
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

_ERASE_LINE = "\r\x1b[K"


@click.command(
    "call",
    epilog=examples(
        "appduct tools call add_item sku=B2 quantity=2",
        """appduct tools call add_item --input '{"sku": "B2", "quantity": 2}'""",
        "appduct tools call checkout --wait-for 'checkout_*'",
    ),
)
@click.argument(
    "words",
    nargs=-1,
    metavar="[SELECTOR] NAME [KEY=VALUE]...",
    shell_complete=options.completing("aliases", "tools"),
)
@click.option("--input", "source", metavar="JSON", help="The arguments: an object, @FILE, or - for stdin.")
@param(CallTool, "timeout_ms", "Default: the tool's own, else 10000.", "--timeout", metavar="MS")
@click.option(
    "--wait-for",
    type=options.Param(WaitFor, "name"),
    metavar="GLOB",
    shell_complete=options.completing("events"),
    help="Then wait for a matching event, posted since the call began.",
)
@click.option(
    "--wait-timeout",
    type=options.Param(WaitFor, "timeout_ms"),
    metavar="MS",
    help="For --wait-for. Default: 30000.",
)
def call(
    words: tuple[str, ...],
    source: str | None,
    wait_for: str | None,
    wait_timeout: int | None,
    **params: object,
) -> None:
    """Call a tool, and print its result.

    Ctrl-C cancels the call in the app.
    """
    selector, name, pairs = _split(words)
    if pairs and source is not None:
        raise click.UsageError("Give the arguments as KEY=VALUE or with --input, not both.")
    if wait_timeout and not wait_for:
        raise click.UsageError("--wait-timeout needs --wait-for. The call's own limit is --timeout.")
    wait = wait_for and build(WaitFor, name=wait_for, timeout_ms=wait_timeout)
    tool = build(DescribeTool, selector=selector, name=name)
    if pairs:
        args = read_pairs(
            pairs, lambda: decode(run_blocking(read(channel(), TOOLS_DESCRIBE, tool)).input_schema)
        )
    else:
        args = read_input("{}" if source is None else source)
    request = build(CallTool, selector=selector, name=name, args=args, caller="cli", wait_for=wait, **params)
    answered: Called | None = None

    def take_notice(notice: Notice) -> None:
        nonlocal answered
        answered = notice.waiting.call if notice.waiting else answered
        hint(notice)

    try:
        with _progress_line() as on_progress:
            reply = run_blocking(call_tool(channel(), request, on_progress, take_notice))
    except KeyboardInterrupt:
        if answered:
            raise failed_wait(answered, interrupted()) from None
        raise interrupted("The call was cancelled, unless it had finished. The tool may have run.") from None
    except AppductError as error:
        may_be_a_selector = flags.selector is None and error.type in ("tool_not_found", "ambiguous_session")
        if may_be_a_selector and _is_a_session(name):
            raise click.UsageError(
                f"{name} is a session. Name a tool after it: `appduct tools ls {name}`."
            ) from None
        raise
    if reply.hint:
        note(reply.hint)
    note_problems(reply.problems)
    result = bytes(reply.result)
    if not wait_for:
        succeed(result, lambda: json_for_people(with_images_saved(result)))
        return
    from appduct.cli.event_lines import waited_line
    from appduct.control.events import flatten_wait

    data = encode({"result": reply.result, "event": flatten_wait(reply)})
    succeed(data, lambda: f"{json_for_people(with_images_saved(result))}\n{waited_line(reply)}")


def _split(words: tuple[str, ...]) -> tuple[str | None, str, list[str]]:
    if any(word.startswith(("{", "@")) for word in words):
        raise click.UsageError("""JSON arguments go after --input, as in --input '{"sku": "A1"}'.""")
    # No alias, id or tool's name has an equals sign.
    names = tuple(word for word in words if "=" not in word)
    if not names:
        raise click.UsageError("Missing argument 'NAME'. Name a tool: `appduct tools ls` lists them.")
    return options.one_session(names[:-1]), names[-1], [word for word in words if "=" in word]


def _is_a_session(word: str) -> bool:
    return any(word in (each.alias, each.session_id) for each in run_blocking(read(channel(), SESSIONS_LIST)))


@contextmanager
def _progress_line() -> Iterator[OnProgress | None]:
    if not sys.stderr.isatty():
        yield None
        return

    def show(progress: float | None, message: str | None) -> None:
        parts = [None if progress is None else f"[{progress}]", message and printable(message)]
        line = " ".join(filter(None, parts))
        with suppress(OSError):
            # A line that wraps cannot be erased.
            line = line[: columns_of(sys.stderr) - 1]
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
