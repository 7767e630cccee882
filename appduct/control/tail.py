"""Follows sessions' events across lost connections: each is given once, in order, and every gap is told.

It keeps a cursor for each session. When it has fallen behind, it pages from those cursors at its
reader's pace, and only then subscribes again.
"""

import json
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import Any, Literal, NamedTuple

from appduct.control.connection import Connection
from appduct.control.flat import split_event
from appduct.control.lasting import RECONNECT_SECONDS
from appduct.control.locator import Locator
from appduct.control.messages import ConnectionLost, NoDaemon, RemoteError
from appduct.control.pages import split_page
from appduct.protocol.errors import AppductError
from appduct.protocol.glob import Glob

_PAGE_SIZE = 100
_ENDINGS = ["session_revoked", "session_expired"]
_KINDS = ["app_event", "session_suspended", "session_resumed", *_ENDINGS]


class Gap(NamedTuple):
    """Events after the seq `after` were, or may have been, lost. `dropped` counts them when it can."""

    cause: Literal["dropped", "interrupted", "ended"]
    alias: str
    after: int
    dropped: int = 0


class Connected(NamedTuple):
    """The connection was lost, or is back. A session that began and ended in between leaves no trace."""

    is_back: bool


Item = bytes | Gap | Connected


class _Place:
    """How far one session has been read."""

    def __init__(self, alias: str, cursor: int = 0) -> None:
        self.alias, self.cursor = alias, cursor
        self.is_suspended = self.has_ended = False
        self.told_interruption: int | None = None

    def interruption(self, after: int | None) -> Iterator[Gap]:
        if after is not None and after != self.told_interruption:
            self.told_interruption = after
            yield Gap("interrupted", self.alias, after)

    def end_unseen(self) -> Iterator[Gap]:
        if not self.has_ended:
            self.has_ended = True
            yield Gap("ended", self.alias, self.cursor)


class Tail:
    """Begins now. With a selector it keeps to that session's id, and fails when the session ends."""

    def __init__(
        self, locator: Locator, selector: str | None, name: str | None, max_bytes: int | None
    ) -> None:
        self._locator, self._glob, self._max_bytes = locator, Glob(name or "*"), max_bytes
        with closing(locator.connect()) as connection:
            if selector is None:
                sessions = json.loads(connection.request("sessions.list"))
            else:
                sessions = [json.loads(connection.request("sessions.describe", {"selector": selector}))]
        self._only_id = None if selector is None else sessions[0]["sessionId"]
        self._places = {found["sessionId"]: _Place(found["alias"], found["latestSeq"]) for found in sessions}
        # An interruption that was over before the start is no gap in this reading.
        self._old_news = {
            (found["sessionId"], found["latestSeq"]) for found in sessions if found["state"] == "active"
        }

    def __iter__(self) -> Iterator[Item]:
        is_connected = True
        while True:
            try:
                with self._connect() as pages, self._connect() as live:
                    if not is_connected:
                        is_connected = True
                        yield Connected(True)
                    yield from self._follow(pages, live)
            except (ConnectionLost, NoDaemon):
                if is_connected:
                    is_connected = False
                    self._old_news.clear()
                    yield Connected(False)
                time.sleep(RECONNECT_SECONDS)

    def _connect(self) -> closing[Connection]:
        return closing(self._locator.connect(start=False))

    def _follow(self, pages: Connection, live: Connection) -> Iterator[Item]:
        yield from self._catch_up(pages)
        self._places = {key: place for key, place in self._places.items() if not place.has_ended}
        # Not narrowed by name: the events that do not match still move the cursor, which would
        # otherwise fall behind the buffer and show a gap where nothing was missed.
        wanted = {"sessionSelector": self._only_id, "kinds": _KINDS, "payloadMaxBytes": self._max_bytes}
        live.request("events.subscribe", wanted)
        # What came in between. Meanwhile the daemon, which bounds it, holds the subscription's backlog.
        yield from self._catch_up(pages)
        pages.close()
        while True:
            yield from self._take(live.next_event())

    def _catch_up(self, pages: Connection) -> Iterator[Item]:
        """Takes a page of each session in turn, so that a flood in one does not hold up the others."""
        is_behind = True
        visited: set[str] = set()
        while is_behind:
            is_behind = False
            sessions = self._sessions(pages)
            for session_id, place in self._places.items():
                if session_id not in sessions:
                    yield from place.end_unseen()
            self._check_not_ended()
            for session_id, found in sessions.items():
                place = self._places.setdefault(session_id, _Place(found["alias"]))
                place.is_suspended = found["state"] == "suspended"
                if session_id not in visited or found["latestSeq"] > place.cursor:
                    visited.add(session_id)
                    is_behind |= yield from self._page(pages, session_id, place)

    def _sessions(self, pages: Connection) -> dict[str, dict[str, Any]]:
        listed = json.loads(pages.request("sessions.list"))
        return {found["sessionId"]: found for found in listed if self._only_id in (None, found["sessionId"])}

    def _page(self, pages: Connection, session_id: str, place: _Place) -> Generator[Item, None, bool]:
        """Returns whether the session has to be looked at again."""
        query = {"selector": session_id, "since": place.cursor, "name": self._glob.pattern}
        try:
            reply = pages.request(
                "events.since", {**query, "limit": _PAGE_SIZE, "payloadMaxBytes": self._max_bytes}
            )
        except RemoteError as error:
            if error.type != "unknown_session":
                raise
            return True
        events, page = split_page(reply, "events")
        after = page.get("interruptedAfter")
        if (session_id, after) not in self._old_news:
            yield from place.interruption(after)
        if dropped := page["dropped"]:
            yield Gap("dropped", place.alias, place.cursor, dropped)
        yield from events
        place.cursor = page["cursor"]
        return bool(page["remaining"])

    def _take(self, encoded: bytes) -> Iterator[Item]:
        event = json.loads(split_event(encoded)[0])
        kind, session_id, seq = event["kind"], event["sessionId"], event["seq"]
        if kind in _ENDINGS and session_id not in self._places:
            return  # A link, or a session that never posted.
        place = self._places.get(session_id) or self._places.setdefault(session_id, _Place(event["alias"]))
        if kind in _ENDINGS:
            place.has_ended = True
            self._check_not_ended()
            del self._places[session_id]
        elif kind != "app_event":
            # A resume with no suspension before it replaced a socket that had died unnoticed.
            if not place.is_suspended:
                yield from place.interruption(place.cursor)
            place.is_suspended = kind == "session_suspended"
            if not place.is_suspended:
                place.told_interruption = None
        elif seq > place.cursor:
            if seq > place.cursor + 1:
                yield Gap("dropped", place.alias, place.cursor, seq - place.cursor - 1)
            place.cursor = seq
            if self._glob.matches(event["data"]["name"]):
                yield encoded

    def _check_not_ended(self) -> None:
        if self._only_id and (place := self._places[self._only_id]).has_ended:
            raise AppductError("unknown_session", f"The session {place.alias} has ended.")
