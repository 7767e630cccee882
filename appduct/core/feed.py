"""Passes events to whoever is watching for them."""

from collections.abc import Callable, Sequence
from typing import Any, get_args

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


class Subscription:
    def __init__(self, session_id: str | None, wanted: Subscribe, send: Callable[[bytes], None]) -> None:
        self.session_id, self.pattern, self.send = session_id, wanted.name, send
        self.kinds = wanted.kinds if isinstance(wanted.kinds, frozenset) else _DEFAULT_KINDS
        self._max_bytes = wanted.payload_max_bytes or None

    def take(self, identity: Identity, event: Retained[PostedEvent], lines: dict[int | None, bytes]) -> None:
        line = lines.get(self._max_bytes)
        if line is None:
            line = lines[self._max_bytes] = _notification(encode(served(identity, event, self._max_bytes)))
        self.send(line)


class Feed:
    """Apps' events, and the daemon's own."""

    def __init__(self, clock: Clock, log: Callable[[DaemonEvent], None]) -> None:
        self._clock, self._log = clock, log
        # Both are kept under a session's id, or under None when they are for every session.
        self._watchers: dict[str | None, Watchers] = {}
        self._subscriptions: dict[tuple[str | None, EventKind], dict[Subscription, None]] = {}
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
                        if matching := watchers.matching(event.name):
                            retained = Retained(seq, time, event)
                            lines: dict[int | None, bytes] = {}
                            for watcher in matching:
                                watcher.take(identity, retained, lines)

    def subscribe(self, subscription: Subscription) -> None:
        self.call_watchers += "call_state" in subscription.kinds
        for kind in subscription.kinds:
            if kind == "app_event":
                self.watch(subscription.session_id, subscription.pattern, subscription)
            else:
                self._subscriptions.setdefault((subscription.session_id, kind), {})[subscription] = None

    def unsubscribe(self, subscription: Subscription) -> None:
        self.call_watchers -= "call_state" in subscription.kinds
        for kind in subscription.kinds:
            if kind == "app_event":
                self.unwatch(subscription.session_id, subscription.pattern, subscription)
            else:
                del self._subscriptions[subscription.session_id, kind][subscription]
                if not self._subscriptions[subscription.session_id, kind]:
                    del self._subscriptions[subscription.session_id, kind]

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
