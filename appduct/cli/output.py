"""What a command prints. Text from an app goes through `printable`, and its JSON through `printable_json`."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import TextIO

import click
import msgspec

from appduct.cli.flags import flags
from appduct.control.rawjson import encode
from appduct.protocol.contract import Digest, Notice
from appduct.protocol.text import printable, printable_json


def succeed(data: object, text: str | Callable[[], str]) -> None:
    """Prints `data` under --json, where `bytes` are JSON already, and else `text`."""
    if flags.json:
        write_json(b'{"ok":true,"data":%b}' % (data if isinstance(data, bytes) else encode(data)))
    else:
        say(text() if callable(text) else text)


def say(text: str) -> None:
    _write(sys.stdout, [text.encode(errors="backslashreplace")])


def note(text: str) -> None:
    """A remark that is no part of the result."""
    _write(sys.stderr, [text.encode(errors="backslashreplace")])


def hint(notice: Notice) -> None:
    """Shows a wait's hint at once. A script finds it in the error, if the wait runs out."""
    if notice.hint and not flags.json:
        note(notice.hint)


def note_problems(digest: Digest | None) -> None:
    if digest:
        from appduct.control.logs import digest_lines

        heading, *lines = digest_lines(digest)
        command = " ".join(filter(None, ["appduct logs", flags.selector, f"--since {digest.since}"]))
        warning = styler("yellow", stream=sys.stderr)(heading)
        note("\n".join([warning, *lines, f"`{printable(command)}` has them in full."]))


def note_gap(text: str) -> None:
    note(styler("yellow", stream=sys.stderr)(text))


def write_json(encoded: bytes) -> None:
    write_lines([indented(encoded) if flags.pretty else printable_json(encoded)])


def write_lines(lines: Iterable[bytes]) -> None:
    _write(sys.stdout, lines)


def indented(encoded: bytes) -> bytes:
    return msgspec.json.format(printable_json(encoded), indent=2)


def json_for_people(encoded: bytes) -> str:
    is_too_long = sys.stdout.isatty() and len(encoded) > columns_of(sys.stdout)
    return (indented(encoded) if flags.pretty or is_too_long else printable_json(encoded)).decode()


def columns_of(terminal: TextIO) -> int:
    return os.get_terminal_size(terminal.fileno()).columns or 80


def styler(color: str | None = None, *, stream: TextIO | None = None, **style: bool) -> Callable[[str], str]:
    """A function that styles text for `stream`, by default stdout, if that is a terminal which wants it."""
    is_unwanted = flags.no_color or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    if is_unwanted or not (stream or sys.stdout).isatty():
        return str
    return click.style("{}", fg=color, **style).format


def _write(stream: TextIO, lines: Iterable[bytes]) -> None:
    for line in lines:
        # Under PYTHONUNBUFFERED, a write that Ctrl-Z interrupts takes only a part.
        unwritten = memoryview(line + b"\n")
        while unwritten:
            unwritten = unwritten[stream.buffer.write(unwritten) :]
    stream.buffer.flush()
