"""`appduct events tail`: the timeline's events, with its gaps and relaunches as notes."""

import sys
from collections.abc import Iterable, Iterator

from appduct.cli.event_lines import line_maker
from appduct.cli.flags import read
from appduct.cli.following import DISCONNECTED, Break, break_note, follow, print_stream
from appduct.cli.output import note, note_gap
from appduct.cli.streams import SEEING_IT_WHOLE, is_for_a_terminal
from appduct.control.arguments import build
from appduct.control.events import as_app_event
from appduct.protocol import contract
from appduct.protocol.contract import EventEntry, GapEntry, ReadTimeline, TimelineEntry

_RECONNECTED = "Reconnected. Catching up, except on sessions that began and ended meanwhile."


def tail_events(selector: str | None, last: int | None, **filters: object) -> None:
    only = read(contract.SESSIONS_DESCRIBE, selector=selector) if selector else None
    sessions = [only] if only else read(contract.SESSIONS_LIST)
    wanted = {
        "selector": only and only.session_id,
        "kinds": frozenset(["event"]),
        "last": last or 0,
        "settled": True,
        "skip_expired": True,
        **filters,
    }
    first = read(contract.TIMELINE_READ, **wanted)
    if last:
        first.entries = list(_from_each_sessions_first_event(first.entries))
    known = [as_app_event(entry) for entry in first.entries if isinstance(entry, EventEntry)]
    line = line_maker(known, None if only else [each.alias for each in sessions], cuts=True)
    reached = {each.alias: each.latest_seq for each in sessions}

    def lines(entries: Iterable[EventEntry]) -> Iterator[bytes]:
        for entry in entries:
            reached[entry.alias] = entry.seq
            yield line(as_app_event(entry))

    def words(entry: Break) -> str:
        if not entry.alias:
            return break_note(entry, "event")
        if isinstance(entry, GapEntry) and entry.reason == "session_gone":
            return f"{entry.alias}: The session ended unwatched, after #{reached.get(entry.alias, 0)}."
        return f"{entry.alias}: {break_note(entry, 'event')}"

    if sys.stderr.isatty():
        whom = only.alias if only else "every session"
        note(f"Following {whom}{'' if last else ' from now on'}. Ctrl-C stops.")
    if is_for_a_terminal():
        note(SEEING_IT_WHOLE)
    follow(
        build(ReadTimeline, **wanted),
        first,
        lambda entries: print_stream(entries, EventEntry, lines, words),
        lambda is_connected: note_gap(_RECONNECTED if is_connected else DISCONNECTED),
        only,
    )


def _from_each_sessions_first_event(entries: list[TimelineEntry]) -> Iterator[TimelineEntry]:
    """A break before the oldest event that is shown lies in what nobody asked for."""
    begun = set()
    for entry in entries:
        if isinstance(entry, EventEntry):
            begun.add(entry.session_id)
        if entry.session_id in begun:
            yield entry
