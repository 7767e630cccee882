"""What `events tail`, `logs --follow` and `timeline --follow` have in common."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import groupby
from typing import TypeVar

from appduct.cli.flags import channel
from appduct.cli.output import note_gap, write_lines
from appduct.cli.streams import exit_when_the_reader_leaves
from appduct.control.channel import run_blocking
from appduct.control.events import dropped_note, interruption_note, relaunch_note
from appduct.control.timeline import follow_timeline
from appduct.protocol.contract import (
    GapEntry,
    ReadTimeline,
    RelaunchEntry,
    SessionEntry,
    StreamName,
    TimelineEntry,
    TimelinePage,
)
from appduct.protocol.errors import NoSessionError

Break = GapEntry | RelaunchEntry
E = TypeVar("E")

DISCONNECTED = "Disconnected: the daemon stopped, or this reader fell behind. Waiting to reconnect."


def follow(
    query: ReadTimeline,
    first: TimelinePage,
    show: Callable[[list[TimelineEntry]], None],
    on_connection: Callable[[bool], None],
    only: SessionEntry | None = None,
) -> None:
    """Shows `first` and all that follows, until Ctrl-C. It fails once its one session has ended.

    With `only`, it does not go on with the session that takes on that one's history.
    """
    name = only.alias if only else query.selector or first.session_id

    def take(page: TimelinePage) -> None:
        is_taken_on = only is not None and page.session_id != only.session_id
        own = ("", only.session_id) if only else ()
        entries = [each for each in page.entries if each.session_id in own] if is_taken_on else page.entries
        show(entries)
        # The last of its own entries may be in a later page.
        if page.ended or (is_taken_on and not page.remaining):
            raise NoSessionError("unknown_session", f"The session {name} has ended.")

    exit_when_the_reader_leaves()
    with suppress(KeyboardInterrupt):
        take(first)
        run_blocking(follow_timeline(channel(), query, first, take, on_connection))


def print_stream(
    entries: list[TimelineEntry],
    kind: type[E],
    lines: Callable[[Iterable[E]], Iterable[bytes]],
    words: Callable[[Break], str],
) -> None:
    """Entries of one kind go to stdout, and the breaks between them to stderr."""
    for found, run in groupby(entries, type):
        if found is kind:
            write_lines(lines(run))  # type: ignore[arg-type]
            continue
        for entry in run:
            # A session's first launch is a relaunch only to a reader of its app's whole history.
            if isinstance(entry, GapEntry) or (isinstance(entry, RelaunchEntry) and entry.run > 1):
                note_gap(words(entry))


def break_note(entry: Break, stream: StreamName) -> str:
    """In the words that a page of that stream has for it."""
    if isinstance(entry, RelaunchEntry):
        return relaunch_note(entry.after.get(stream, 0))
    if entry.dropped:
        return dropped_note(entry.dropped, f"{stream}s")
    if entry.after:
        return interruption_note(entry.after.get(stream, 0), f"{stream}s")
    return entry.message
