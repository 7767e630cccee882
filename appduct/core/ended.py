"""Sessions that have ended. An expired one keeps its history for a day, and then only its numbers."""

from collections.abc import Callable, Iterator

from appduct.core.identity import Identity
from appduct.core.phases import Phase, Trigger
from appduct.core.session import Session

HISTORY_SECONDS = 24 * 3600
_MOST_HISTORIES = 1024
# From its numbers, a reader who was following a session is told exactly what it did not get.
_MOST_EMPTIED = 256


class EndedSessions:
    def __init__(self, by_serial: dict[int, Session]) -> None:
        """A session leaves `by_serial` once nothing at all is kept of it."""
        self._by_serial = by_serial
        # Both oldest first.
        self._expired: dict[Session, None] = {}
        self._emptied: dict[Session, None] = {}

    def __iter__(self) -> Iterator[Session]:
        """Those that have a history which no session has taken on, newest first."""
        return (session for session in reversed(self._expired) if session.heir is None)

    def keep(self, session: Session) -> None:
        self._expired[session] = None
        session.limit_phase(HISTORY_SECONDS, self._empty, session)
        if len(self._expired) > _MOST_HISTORIES:
            self._empty(next(iter(self._expired)))

    def find(self, selector: str) -> Session | None:
        """An alias is that of a history's latest session alone, so it never leads to one with another."""
        by_id = (session for session in self._expired if session.identity.id == selector)
        return next(by_id, None) or next((each for each in self if each.identity.alias == selector), None)

    def hand_on(self, heir: Session) -> None:
        """Gives a new session the history of its app: that of its own tab or alias, or else the newest."""

        def likeness(session: Session) -> tuple[bool, bool]:
            return session.run.instance == heir.run.instance, session.identity.alias == heir.identity.alias

        of_its_app = [session for session in self if session.identity.origin.app == heir.identity.origin.app]
        if earlier := max(of_its_app, key=likeness, default=None):
            earlier.heir, heir.earlier = heir, earlier

    def drop(self, session: Session) -> None:
        """Drops its history, and any that it has taken on."""
        for each in session.lineage():
            if each.phase is not Phase.ENDED:
                self._empty(each)

    def drop_where(self, is_meant: Callable[[Identity], bool]) -> bool:
        meant = [session for session in self if is_meant(session.identity)]
        for session in meant:
            self.drop(session)
        return bool(meant)

    def _empty(self, session: Session) -> None:
        session.move(Trigger.IS_DROPPED)
        for stream in session.streams.values():
            stream.buffer.clear()
        self._expired.pop(session, None)
        self._emptied[session] = None
        if len(self._emptied) > _MOST_EMPTIED:
            oldest = next(iter(self._emptied))
            del self._emptied[oldest], self._by_serial[oldest.serial]
            if oldest.heir:
                oldest.heir.earlier = None
