"""Tells a page when to list a session's tools and declared events again."""

from itertools import count
from typing import get_args

from appduct.protocol.contract import DaemonEvent, EventKind

KINDS: frozenset[EventKind] = frozenset(
    kind for kind in get_args(EventKind) if kind.startswith("session_") or kind.endswith("_changed")
)


class Registries:
    def __init__(self) -> None:
        self._revisions = count(1)
        self._by_session: dict[str, int] = {}
        self._of_the_rest = 0

    def revision(self, session_id: str) -> int:
        return self._by_session.get(session_id, self._of_the_rest)

    def change_all(self) -> None:
        self._by_session, self._of_the_rest = {}, next(self._revisions)

    def take(self, event: DaemonEvent) -> None:
        if event.session_id is None:
            return
        if event.kind in ("session_revoked", "session_expired"):
            self._by_session.pop(event.session_id, None)
        else:
            self._by_session[event.session_id] = next(self._revisions)
