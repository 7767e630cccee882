"""`timeline.read`: pages of the sessions' entries, merged by time."""

import heapq
from collections.abc import Iterator
from operator import itemgetter
from typing import cast

from msgspec import UNSET, Raw
from msgspec.json import encode

from appduct.core.held_reads import HeldRead
from appduct.core.interfaces import Pending, Reply
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.timeline.cursor import write_cursor
from appduct.core.timeline.entries import Entries, session_gone
from appduct.core.timeline.filters import Filter
from appduct.core.timeline.scope import followed, opening_cursor, widen
from appduct.core.timeline.walk import Item, Walk, is_up_to_date
from appduct.protocol.contract import GapEntry, Notice, ReadTimeline, TimelineEntry, TimelinePage
from appduct.protocol.limits import MAX_PAGE_BYTES


def read_timeline(sessions: Sessions, query: ReadTimeline, reply: Reply) -> TimelinePage | Pending:
    reader, told = Reader(sessions, query), ""

    def attempt() -> tuple[TimelinePage, bool]:
        nonlocal told
        page = reader.next_page()
        if page.ended or page.remaining or not query.wait_ms:
            return page, True
        if not query.follow:
            return page, bool(page.entries)
        # An empty page can still move the cursor, past what does not match.
        if page.entries or page.cursor != told:
            reply.notify(Notice(reply.request_id, page=page))
            told, page.entries, page.dropped = page.cursor, [], 0
        return page, False

    page, is_answer = attempt()
    if is_answer or not query.wait_ms:
        return page
    return HeldRead(sessions.held_reads, reader.session, query.wait_ms, attempt, reply)


class Reader:
    def __init__(self, sessions: Sessions, query: ReadTimeline) -> None:
        self._sessions, self._query = sessions, query
        self._cursor = opening_cursor(sessions, query)
        self._is_first = True

    @property
    def session(self) -> Session | None:
        return followed(self._sessions, self._cursor)

    def next_page(self) -> TimelinePage:
        query, cursor, page = self._query, self._cursor, TimelinePage([], "", 0, 0)
        gaps = self._drop_lost_sessions()
        walks = self._walks()
        if self._is_first and query.last is not UNSET:
            page.omitted = self._go_to_the_newest(walks, query.last)
        page.entries = [*gaps, *self._fill(page, walks)]
        for walk in walks:
            walk.note_running_calls()
        session, by_serial = self.session, self._sessions.by_serial
        if not page.remaining:
            cursor.places = [
                place
                for place in cursor.places
                if by_serial[place.serial] is session or not by_serial[place.serial].has_ended
            ]
            page.ended = cursor.app is not None and (session is None or session.has_ended)
        page.cursor = write_cursor(cursor, self._sessions.store_id)
        page.session_id = session.identity.id if session else None
        if query.hints and (self._is_first or not query.follow):
            page.hint = self._hint(page)
        self._is_first = False
        return page

    def _drop_lost_sessions(self) -> list[GapEntry]:
        sessions, cursor = self._sessions, self._cursor
        now = int(sessions.clock.wall_time() * 1000)
        gaps = [] if widen(sessions, cursor) else [session_gone(None, now)]
        gaps += (
            session_gone(place, now) for place in cursor.places if place.serial not in sessions.by_serial
        )
        cursor.places = [place for place in cursor.places if place.serial in sessions.by_serial]
        return gaps

    def _walks(self) -> list[Walk]:
        query, redactor = self._query, self._sessions.redactor
        wanted, walks = Filter(query, redactor), []
        for place in self._cursor.places:
            session = self._sessions.by_serial[place.serial]
            place.alias = session.identity.alias
            if (self._is_first and query.last == 0) or not is_up_to_date(session, place):
                entries = Entries(session, redactor, query)
                walks.append(Walk(session, place, wanted, entries, query.settled))
        return walks

    def _go_to_the_newest(self, walks: list[Walk], wanted: int) -> int | None:
        """Moves the places to just before the newest matches, and returns how many of them do not fit."""
        if not wanted:
            for walk in walks:
                walk.skip_to_now()
            return None
        max_bytes, count = self._query.max_bytes, 0
        room = min(max_bytes or MAX_PAGE_BYTES, MAX_PAGE_BYTES) - 1
        items = heapq.merge(*(walk.backwards() for walk in reversed(walks)), key=itemgetter(1), reverse=True)
        for item in items:
            if count == wanted:
                break
            if max_bytes:
                room -= len(encode(item.entry())) + 1
                if room < 0 and count:
                    return self._count_on(item, items, wanted - count)
            count += item.is_match
        return None

    def _count_on(self, item: Item, older: Iterator[Item], most: int) -> int | None:
        """Counts the matches from this item back, up to `most`, and leaves the places where they are."""
        places = self._cursor.places
        kept = [(list(place.seqs), place.run, place.interruption) for place in places]
        count = int(item.is_match)
        while count < most and (each := next(older, None)):
            count += each.is_match
        for place, each_kept in zip(places, kept, strict=True):
            place.seqs, place.run, place.interruption = each_kept
        return count or None

    def _fill(self, page: TimelinePage, walks: list[Walk]) -> list[TimelineEntry]:
        query, entries = self._query, list[Raw]()
        room, count = min(query.max_bytes or MAX_PAGE_BYTES, MAX_PAGE_BYTES) - 1, 0
        for item in heapq.merge(*(walk.forwards() for walk in walks), key=itemgetter(1)):
            entry = item.entry()
            encoded = encode(entry)
            room -= len(encoded) + 1
            if count == query.limit or (room < 0 and entries):
                page.remaining = max(1, sum(walk.remaining() for walk in walks))
                break
            entries.append(Raw(encoded))
            count += item.is_match
            if isinstance(entry, GapEntry):
                page.dropped += entry.dropped or 0
        # Each is encoded already, for its size.
        return cast(list[TimelineEntry], entries)

    def _hint(self, page: TimelinePage) -> str | None:
        sessions, session, name = self._sessions, self.session, self._query.name
        if self._cursor.app is None:
            if not sessions.by_id:
                return sessions.none_connected().message
            session = next(iter(sessions.by_id.values())) if len(sessions.by_id) == 1 else None
        if session is None:
            return None
        if session.has_ended:
            return session.ended_error().message
        is_a_guess = not page.entries and not any(
            stream.buffer.matches(name, 0) for stream in session.streams.values()
        )
        said = [session.absence_remark(), session.name_hint(name) if is_a_guess else None]
        return " ".join(filter(None, said)) or None
