"""Passes events to whoever is watching for them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, get_args

from msgspec import Raw
from msgspec.json import encode

from appduct.core.buffer import Retained
from appduct.core.identity import Identity
from appduct.core.interfaces import Clock
from appduct.core.pages import served
from appduct.core.watchers import Watcher, Watchers
from appduct.protocol.contract import DaemonEvent, EventKind, Message, Subscribe
from appduct.protocol.frames import PostedEvent
from appduct.protocol.jsontext import json_line

_DEFAULT_KINDS = frozenset(get_args(EventKind)) - {"call_state"}


class _Interest(NamedTuple):
    session_id: str | None
    pattern: str
    max_bytes: int | None


class Subscription:
    def __init__(self, session_id: str | None, wanted: Subscribe, send: Callable[[bytes], None]) -> None:
        self.session_id, self.send = session_id, send
        self.kinds = wanted.kinds if isinstance(wanted.kinds, frozenset) else _DEFAULT_KINDS
        self.interest = _Interest(session_id, wanted.name, wanted.payload_max_bytes or None)


class _Audience:
    """The subscriptions with one interest. They share its lines, which are made once and sent in bulk."""

    def __init__(self, max_bytes: int | None, due: list["_Audience"]) -> None:
        self._max_bytes, self._due = max_bytes, due
        self.members: dict[Subscription, None] = {}
        self._lines: list[bytes] = []

    def take(self, identity: Identity, event: Retained[PostedEvent]) -> None:
        if not self._lines:
            self._due.append(self)
        self._lines.append(_notification(encode(served(identity, event, self._max_bytes))))

    def send(self) -> None:
        lines, self._lines = b"".join(self._lines), []
        for member in self.members:
            member.send(lines)


class Feed:
    """Apps' events, and the daemon's own."""

    def __init__(self, clock: Clock, log: Callable[[DaemonEvent], None]) -> None:
        self._clock, self._log = clock, log
        # Both are kept under a session's id, or under None when they are for every session.
        self._watchers: dict[str | None, Watchers] = {}
        self._subscriptions: dict[tuple[str | None, EventKind], dict[Subscription, None]] = {}
        self._audiences: dict[_Interest, _Audience] = {}
        # Those with lines to send.
        self._due: list[_Audience] = []
        # While there are none, no call makes a `call_state`.
        self.call_watchers = 0

    def watch(self, session_id: str | None, pattern: str, watcher: Watcher) -> None:
        if session_id not in self._watchers:
            self._watchers[session_id] = Watchers()
        self._watchers[session_id].add(pattern, watcher)

    def unwatch(self, session_id: str | None, pattern: str, watcher: Watcher) -> None:
        self._watchers[session_id].remove(pattern, watcher)
        if not self._watchers[session_id].by_pattern:
            del self._watchers[session_id]

    def publish(self, identity: Identity, first_seq: int, time: int, events: Sequence[PostedEvent]) -> None:
        if self._watchers:
            for scope in identity.id, None:
                if watchers := self._watchers.get(scope):
                    for seq, event in enumerate(events, first_seq):
                        for watcher in watchers.matching(event.name):
                            watcher.take(identity, Retained(seq, time, event))
            while self._due:
                self._due.pop().send()

    def subscribe(self, subscription: Subscription) -> None:
        self.call_watchers += "call_state" in subscription.kinds
        for kind in subscription.kinds:
            if kind == "app_event":
                self._join_audience(subscription)
            else:
                self._subscriptions.setdefault((subscription.session_id, kind), {})[subscription] = None

    def unsubscribe(self, subscription: Subscription) -> None:
        self.call_watchers -= "call_state" in subscription.kinds
        for kind in subscription.kinds:
            if kind == "app_event":
                self._leave_audience(subscription)
            else:
                del self._subscriptions[subscription.session_id, kind][subscription]
                if not self._subscriptions[subscription.session_id, kind]:
                    del self._subscriptions[subscription.session_id, kind]

    def _join_audience(self, subscription: Subscription) -> None:
        session_id, pattern, max_bytes = interest = subscription.interest
        if interest not in self._audiences:
            self._audiences[interest] = _Audience(max_bytes, self._due)
            self.watch(session_id, pattern, self._audiences[interest])
        self._audiences[interest].members[subscription] = None

    def _leave_audience(self, subscription: Subscription) -> None:
        session_id, pattern, _ = interest = subscription.interest
        del self._audiences[interest].members[subscription]
        if not self._audiences[interest].members:
            self.unwatch(session_id, pattern, self._audiences.pop(interest))

    def announce(
        self, kind: EventKind, data: Any, session_id: str | None = None, alias: str | None = None
    ) -> None:
        """Logs and passes on one of the daemon's own events."""
        # `data` is left for the log to encode, with many others at once.
        event = DaemonEvent(kind, int(self._clock.wall_time() * 1000), 0, data, session_id, alias)
        if kind != "call_state":
            self._log(event)
        if self._subscriptions:
            for scope in {session_id, None}:
                for subscription in self._subscriptions.get((scope, kind), ()):
                    subscription.send(_notification(encode(event)))


def _notification(event: bytes) -> bytes:
    return json_line(Message("2.0", method="event", params=Raw(event)))
