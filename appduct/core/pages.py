"""Retained events as a reader is given them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, cast

from msgspec import Raw
from msgspec.json import encode

from appduct.core.buffer import Buffer, Kept, Retained
from appduct.core.identity import Identity
from appduct.core.session import Session
from appduct.core.stream import Mark, Stream
from appduct.protocol.contract import AppEvent, EventData, EventPage, EventsSince, Since
from appduct.protocol.frames import PostedEvent
from appduct.protocol.jsontext import ABSENT, as_compact, start_as_string

_PART_BYTES = 48 * 1024
# About what a served event has beside its payload.
_EVENT_BYTES = 200


class LongPage(NamedTuple):
    """A page whose events come in parts, each made only when the reader is ready for it."""

    page: EventPage
    parts: Iterator[list[AppEvent]]
    about_bytes: int


class Read(NamedTuple):
    """Where a page ends, and what its reader did not get. Both kinds of page have these, in this order."""

    cursor: int
    dropped: int
    remaining: int
    interrupted_after: int | None
    relaunched_after: int | None
    omitted: int | None


def select(
    stream: Stream[Kept], matches: Sequence[int], query: Since, serve: Callable[[int], object]
) -> tuple[Sequence[int], Read]:
    """The slots that go in the page. `serve` gives what the reader would get for one."""
    wanted = matches[-query.last :] if query.last else matches[: query.limit or None]
    slots = _that_fit(wanted, query, serve) if query.max_bytes else wanted
    remaining = 0 if query.last else len(matches) - len(slots)
    cursor = stream.buffer.seqs[slots[-1]] if remaining else max(stream.latest, query.since)
    place = Mark(query.since, query.run)
    return slots, Read(
        cursor,
        stream.missing(query.since, cursor),
        remaining,
        stream.interruption_after(place),
        stream.relaunch_between(place, cursor if remaining else None),
        (query.last and len(wanted) - len(slots)) or None,
    )


def read_page(session: Session, query: EventsSince) -> EventPage | LongPage:
    stream, buffer, max_bytes = session.events, session.events.buffer, query.payload_max_bytes or None
    session.check_cursor(stream, query.since)
    matches = buffer.matches(query.name, query.since)
    slots, read = select(
        stream, matches, query, lambda slot: served(session.identity, buffer.at(slot), max_bytes)
    )
    page = EventPage([], *read)
    if not query.settled:
        page.interrupted_after = session.interruption_after(stream, Mark(query.since, query.run))
    if not slots and query.hints:
        page.hint = session.name_hint(query.name)
    size = sum(map(buffer.sizes.__getitem__, slots))
    if max_bytes:
        size = min(size, len(slots) * max_bytes)
    if size > _PART_BYTES:
        return LongPage(page, _parts(session.identity, buffer, slots, max_bytes), size)
    page.events = [served(session.identity, buffer.at(slot), max_bytes) for slot in slots]
    return page


def served(identity: Identity, retained: Retained[PostedEvent], max_bytes: int | None) -> AppEvent:
    """The event, with a preview in place of a payload whose compact JSON is over `max_bytes`."""
    seq, time, event = retained
    data = EventData(event.name, event.ts, False, None, None, event.payload_error or None, event.payload)
    if max_bytes and len(event.payload) > max_bytes:
        data.payload, data.payload_bytes, data.payload_preview = capped(event.payload, max_bytes)
        data.truncated = not data.payload
    return AppEvent(identity.id, identity.alias, time, seq, data)


def capped(value: Raw, max_bytes: int | None) -> tuple[Raw, int | None, str | None]:
    """The value or, when its compact JSON is over `max_bytes`, its size and its start."""
    if not max_bytes or len(value) <= max_bytes:
        return value, None, None
    text = as_compact(bytes(value))
    if len(text) <= max_bytes:
        return Raw(text), None, None
    # A preview is only ever encoded, so it can be JSON already.
    return ABSENT, len(text), cast(str, start_as_string(text, max_bytes))


def _that_fit(slots: Sequence[int], query: Since, serve: Callable[[int], object]) -> Sequence[int]:
    """The oldest of the slots that fit in `maxBytes` or, under `last`, the newest. Never none of them."""
    room, count = (query.max_bytes or 0) - 1, 0
    for slot in reversed(slots) if query.last else slots:
        room -= len(encode(serve(slot))) + 1
        if count and room < 0:
            break
        count += 1
    return slots[len(slots) - count :] if query.last else slots[:count]


def _parts(
    identity: Identity, buffer: Buffer[PostedEvent], slots: Sequence[int], max_bytes: int | None
) -> Iterator[list[AppEvent]]:
    # The buffer moves on while the reader reads, so the page keeps its own stretch of each column.
    stretch = slice(slots[0], slots[-1] + 1)
    seqs, times = buffer.seqs[stretch], buffer.times[stretch]
    events, sizes = buffer.entries[stretch], buffer.sizes[stretch]

    def make() -> Iterator[list[AppEvent]]:
        part, size = [], 0
        for slot in slots:
            at = slot - stretch.start
            part.append(served(identity, Retained(seqs[at], times[at], events[at]), max_bytes))
            size += min(sizes[at], max_bytes + _EVENT_BYTES) if max_bytes else sizes[at]
            if size >= _PART_BYTES or slot == slots[-1]:
                yield part
                part, size = [], 0

    return make()
