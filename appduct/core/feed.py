"""Passes events to whoever is watching for them."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct
from msgspec.json import encode

from appduct.core.buffer import EventBuffer
from appduct.core.ports import Clock
from appduct.protocol.glob import Glob
from appduct.protocol.requests import EventKind, Subscribe

_MOST_ROUTES = 1024


class Watcher(Protocol):
    def take(self, buffer: EventBuffer, event: bytes) -> None:
        """`event` has just become the buffer's latest."""


class _Watchers:
    """Watchers by pattern. A name's patterns are remembered, so idle watchers cost a post nothing."""

    def __init__(self) -> None:
        self.by_pattern: dict[str, dict[Watcher, None]] = {}
        self._globs: dict[str, Glob] = {}
        self._routes: dict[str, list[str]] = {}

    def add(self, pattern: str, watcher: Watcher) -> None:
        glob = Glob(pattern)
        if not glob.is_exact and pattern not in self._globs:
            self._globs[pattern] = glob
            for name, patterns in self._routes.items():
                if glob.matches(name):
                    patterns.append(pattern)
        self.by_pattern.setdefault(pattern, {})[watcher] = None

    def remove(self, pattern: str, watcher: Watcher) -> None:
        del self.by_pattern[pattern][watcher]
        if not self.by_pattern[pattern]:
            del self.by_pattern[pattern]
            if self._globs.pop(pattern, None):
                for patterns in self._routes.values():
                    if pattern in patterns:
                        patterns.remove(pattern)

    def matching(self, name: str) -> list[Watcher]:
        patterns = self._routes.get(name)
        if patterns is None:
            if len(self._routes) >= _MOST_ROUTES:
                self._routes.clear()
            patterns = [] if "*" in name else [name]
            patterns += [glob.pattern for glob in self._globs.values() if glob.matches(name)]
            self._routes[name] = patterns
        found: list[Watcher] = []
        for pattern in patterns:
            found += self.by_pattern.get(pattern, ())
        return found


class _DaemonEvent(Struct, rename="camel", omit_defaults=True, gc=False):
    kind: EventKind
    ts: int
    seq: int
    data: object
    session_id: str | None = None
    alias: str | None = None


class Subscription:
    def __init__(self, session_id: str | None, wanted: Subscribe, send: Callable[[bytes], None]) -> None:
        self.session_id, self.pattern, self.send = session_id, wanted.name, send
        self._kinds = wanted.kinds if isinstance(wanted.kinds, frozenset) else None
        self._max_bytes = wanted.payload_max_bytes or None

    def wants(self, kind: EventKind) -> bool:
        return self._kinds is None or kind in self._kinds

    def take(self, buffer: EventBuffer, event: bytes) -> None:
        self.send(buffer.event(buffer.latest, self._max_bytes) if self._max_bytes else event)


class Feed:
    """Watchers are kept under their session's id, or under None when they watch every session."""

    def __init__(self, clock: Clock, log: Callable[[bytes], None]) -> None:
        self._clock, self._log = clock, log
        self._watchers: dict[str | None, _Watchers] = {}
        self._subscriptions: dict[str | None, list[Subscription]] = {}

    def watch(self, session_id: str | None, pattern: str, watcher: Watcher) -> None:
        if session_id not in self._watchers:
            self._watchers[session_id] = _Watchers()
        self._watchers[session_id].add(pattern, watcher)

    def unwatch(self, session_id: str | None, pattern: str, watcher: Watcher) -> None:
        self._watchers[session_id].remove(pattern, watcher)
        if not self._watchers[session_id].by_pattern:
            del self._watchers[session_id]

    def subscribe(self, subscription: Subscription) -> None:
        self._subscriptions.setdefault(subscription.session_id, []).append(subscription)
        if subscription.wants("app_event"):
            self.watch(subscription.session_id, subscription.pattern, subscription)

    def unsubscribe(self, subscription: Subscription) -> None:
        self._subscriptions[subscription.session_id].remove(subscription)
        if not self._subscriptions[subscription.session_id]:
            del self._subscriptions[subscription.session_id]
        if subscription.wants("app_event"):
            self.unwatch(subscription.session_id, subscription.pattern, subscription)

    def publish(self, session_id: str, name: str, buffer: EventBuffer, event: bytes) -> None:
        """Passes on an app's event."""
        if self._watchers:
            for scope in session_id, None:
                if scope in self._watchers:
                    for watcher in self._watchers[scope].matching(name):
                        watcher.take(buffer, event)

    def announce(
        self, kind: EventKind, data: object, session_id: str | None = None, alias: str | None = None
    ) -> None:
        """Logs and passes on one of the daemon's own events."""
        event = encode(_DaemonEvent(kind, int(self._clock.seconds() * 1000), 0, data, session_id, alias))
        self._log(event)
        if self._subscriptions:
            for scope in {session_id, None}:
                for subscription in self._subscriptions.get(scope, ()):
                    if subscription.wants(kind):
                        subscription.send(event)
