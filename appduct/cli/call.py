"""`appduct tools call`"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from appduct.cli import options
from appduct.cli.call_input import read_input
from appduct.cli.failures import interrupted
from appduct.cli.groups import examples
from appduct.cli.output import hint, json_for_people, succeed
from appduct.cli.remote import channel
from appduct.control.channel import run_blocking
from appduct.control.lasting import OnProgress, call_tool
from appduct.control.messages import Params, RemoteError
from appduct.control.rawjson import encode_object, members
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

_ERASE_LINE = "\r\x1b[K"


@click.command(
    "call",
    epilog=examples(
        """appduct tools call add_item --input '{"sku": "B2", "quantity": 2}'""",
        "appduct tools call checkout --wait-for 'checkout_*'",
    ),
)
@options.selector
@click.argument("name")
@click.option(
    "--input", "source", metavar="JSON", default="{}", help="The arguments: an object, @FILE, or - for stdin."
)
@click.option("--timeout", type=options.POSITIVE, metavar="MS", help="Default: the tool's own, else 10000.")
@click.option(
    "--wait-for",
    metavar="GLOB",
    callback=options.not_empty,
    help="Then wait for a matching event, posted since the call began.",
)
@click.option("--wait-timeout", type=options.POSITIVE, metavar="MS", help="For --wait-for. Default: 30000.")
def command(
    selector: str | None,
    name: str,
    source: str,
    timeout: int | None,
    wait_for: str | None,
    wait_timeout: int | None,
) -> None:
    """Call a tool, and print its result.

    Ctrl-C cancels the call in the app.
    """
    if name.startswith(("{", "@")) or "=" in name:
        raise click.UsageError("""A tool's arguments go after --input, as in --input '{"sku": "A1"}'.""")
    if wait_timeout and not wait_for:
        raise click.UsageError("--wait-timeout needs --wait-for. The call's own limit is --timeout.")
    params: Params = {
        "selector": selector,
        "name": name,
        "args": read_input(source),
        "timeoutMs": timeout,
        "caller": "cli",
        "waitFor": wait_for and {"name": wait_for, **({"timeoutMs": wait_timeout} if wait_timeout else {})},
    }
    called: list[bytes] = []
    try:
        with _progress_line() as on_progress:
            answer = run_blocking(call_tool(channel(), params, on_progress, hint, called.append))
    except KeyboardInterrupt:
        raise _interruption(called) from None
    result = members(answer)["result"]
    if wait_for:
        _print_with_event(result, answer)
    else:
        succeed(result, lambda: json_for_people(result))


def _interruption(called: list[bytes]) -> AppductError:
    if not called:
        return interrupted("The call was cancelled, unless it had finished. The tool may have run.")
    # A call cannot safely be repeated, so its result is not thrown away.
    details = encode_object({"called": True, **members(called[0])})
    return RemoteError("interrupted", "The call ran, and its wait was cancelled.", details)


def _print_with_event(result: bytes, answer: bytes) -> None:
    from appduct.cli.event_text import waited_line
    from appduct.control.flat import flat_wait

    data = encode_object({"result": result, "event": flat_wait(answer)})
    succeed(data, lambda: f"{json_for_people(result)}\n{waited_line(answer)}")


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
            line = line[: (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1]
        print(_ERASE_LINE + line, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
