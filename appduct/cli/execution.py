"""Runs one command line, and turns whatever ends it into an exit code."""

import os
import sys

import click

from appduct.cli import failures
from appduct.cli.flags import flags
from appduct.cli.root import root


def execute(words: list[str]) -> int:
    flags.reset()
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
