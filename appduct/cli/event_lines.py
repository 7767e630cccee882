"""An event as a line of output."""

from collections.abc import Callable

from msgspec.json import encode

from appduct.cli.flags import flags
from appduct.cli.output import note
from appduct.cli.streams import is_for_a_terminal, time_of_day
from appduct.control.events import data_in_words, gap_notes
from appduct.protocol.contract import AppEvent, Called, Waited
from appduct.protocol.text import printable_json


def waited_line(reply: Waited | Called) -> str:
    """The event that ended a wait. Any gap before it goes to stderr."""
    assert reply.event
    for text in gap_notes(reply):
        note(text)
    return _line(reply.event).decode()


def line_maker(
    known: list[AppEvent], aliases: list[str] | None, *, cuts: bool
) -> Callable[[AppEvent], bytes]:
    if not is_for_a_terminal():
        return _line
    from appduct.cli.columns import EventColumns

    columns = EventColumns(known, aliases, cuts=cuts)
    return lambda event: columns.line(event).encode()


def _line(event: AppEvent) -> bytes:
    if flags.json:
        return printable_json(encode(event))
    return f"{time_of_day(event.ts)}  {event.alias}  #{event.seq}  {data_in_words(event.data)}".encode()
