"""Finds who is watching for an event's name, at a cost that idle watchers do not add to."""

from collections import Counter
from typing import Protocol

from appduct.core.buffer import Retained
from appduct.core.identity import Identity
from appduct.protocol.frames import PostedEvent
from appduct.protocol.glob import Glob

_MOST_ROUTES = 1024


class Watcher(Protocol):
    def take(self, identity: Identity, event: Retained[PostedEvent]) -> None: ...


class Watchers:
    def __init__(self) -> None:
        self.by_pattern: dict[str, dict[Watcher, None]] = {}
        # A new name is tried only against the globs that begin and end as it does.
        self._globs: dict[tuple[str, str], dict[str, Glob]] = {}
        self._end_lengths: Counter[tuple[int, int]] = Counter()
        # The patterns that match each recent name.
        self._routes: dict[str, list[str]] = {}

    def add(self, pattern: str, watcher: Watcher) -> None:
        if "*" in pattern and pattern not in self.by_pattern:
            glob = Glob(pattern)
            self._globs.setdefault((glob.head, glob.tail), {})[pattern] = glob
            self._end_lengths[len(glob.head), len(glob.tail)] += 1
            self._routes.clear()
        self.by_pattern.setdefault(pattern, {})[watcher] = None

    def remove(self, pattern: str, watcher: Watcher) -> None:
        del self.by_pattern[pattern][watcher]
        if self.by_pattern[pattern]:
            return
        del self.by_pattern[pattern]
        if "*" in pattern:
            glob = Glob(pattern)
            del self._globs[glob.head, glob.tail][pattern]
            if not self._globs[glob.head, glob.tail]:
                del self._globs[glob.head, glob.tail]
            lengths = len(glob.head), len(glob.tail)
            self._end_lengths[lengths] -= 1
            if not self._end_lengths[lengths]:
                del self._end_lengths[lengths]

    def matching(self, name: str) -> list[Watcher]:
        found: list[Watcher] = []
        for pattern in self._routes.get(name) or self._route(name):
            found += self.by_pattern.get(pattern, ())
        return found

    def _route(self, name: str) -> list[str]:
        # A name with a `*` in it is also a glob, and matches itself as one.
        patterns = {name: None}
        for head, tail in self._end_lengths:
            candidates = self._globs.get((name[:head], name[len(name) - tail :]), {})
            patterns |= {pattern: None for pattern, glob in candidates.items() if glob.matches(name)}
        if len(self._routes) >= _MOST_ROUTES:
            self._routes.clear()
        self._routes[name] = list(patterns)
        return self._routes[name]
