"""The events that a session retains, and the one limit on the memory of all such buffers."""

import heapq
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import compress, count
from typing import NamedTuple

from appduct.core.app_events import cap_payload
from appduct.protocol.glob import Glob

_MOST_SEARCHES = 8


class Page(NamedTuple):
    events: list[bytes]
    cursor: int
    dropped: int
    remaining: int


class _Search:
    """The seqs above `after`, and up to `through`, whose names match a pattern."""

    __slots__ = ("after", "seqs", "through")

    def __init__(self, after: int) -> None:
        self.after = self.through = after
        self.seqs = array("q")


class EventBuffer:
    def __init__(self, capacity: int, budget: "Budget", latest: int = 0) -> None:
        self._capacity, self._budget = capacity, budget
        self.latest = latest
        # The oldest retained seq, or the next seq when nothing is retained.
        self.oldest = latest + 1
        self.size = 0
        # Evicted events leave blanks, which are swept in bulk. `_first` is the seq of the first slot.
        self._events: list[bytes] = []
        self._names: list[str] = []
        self._first = self.oldest
        self._shared_names: dict[str, str] = {}
        # A reader that pages with one pattern has each event's name looked at once.
        self._searches: dict[str, _Search] = {}
        self._capped: dict[int, tuple[int, bytes]] = {}

    def append(self, name: str, event: bytes) -> None:
        """Retains the event as `latest + 1`. Call `Budget.enforce` once it has been passed on."""
        seq = self.latest = self.latest + 1
        self._events.append(event)
        self._names.append(self._shared_names.setdefault(name, name))
        size, budget = len(event), self._budget
        self.size += size
        budget.used += size
        budget.changed.add(self)
        if seq - self.oldest >= self._capacity:
            self.evict_oldest()

    def evict_oldest(self) -> None:
        seq, events, budget = self.oldest, self._events, self._budget
        slot = seq - self._first
        size = len(events[slot])
        events[slot] = b""
        if self._capped:
            self._capped.pop(seq, None)
        self.oldest = seq + 1
        self.size -= size
        budget.used -= size
        budget.evicted += 1
        if slot * 2 >= len(events) - 2:
            self._sweep()

    def clear(self) -> None:
        self._budget.release(self)
        self.oldest, self.size = self.latest + 1, 0
        self._capped.clear()
        self._sweep()

    def event(self, seq: int, max_bytes: int | None) -> bytes:
        event = self._events[seq - self._first]
        if not max_bytes or len(event) <= max_bytes:
            return event
        kept = self._capped.get(seq)
        if kept and kept[0] == max_bytes:
            return kept[1]
        capped = cap_payload(event, max_bytes)
        # Capping reads the whole payload. The result is kept where that is much more work than sending it.
        if len(capped) * 2 <= len(event):
            self._capped[seq] = max_bytes, capped
        return capped

    def dropped(self, since: int) -> int:
        return max(0, self.oldest - since - 1)

    def page(self, since: int, pattern: str, limit: int | None, max_bytes: int | None) -> Page:
        after = max(since, self.oldest - 1)
        matches = self._matches(pattern, after)
        start = bisect_right(matches, after)
        seqs = matches[start : limit and start + limit]
        remaining = len(matches) - start - len(seqs)
        events = [self.event(seq, max_bytes) for seq in seqs]
        return Page(events, seqs[-1] if remaining else self.latest, self.dropped(since), remaining)

    def last_match(self, pattern: str) -> int | None:
        matches = self._matches(pattern, self.oldest - 1)
        return matches[-1] if matches and matches[-1] >= self.oldest else None

    def counts_after(self, since: int) -> Counter[str]:
        return Counter(self._names[max(since + 1, self.oldest) - self._first :])

    def retained(self) -> list[tuple[str, bytes]]:
        """Each event with its name, oldest first."""
        start = self.oldest - self._first
        return list(zip(self._names[start:], self._events[start:], strict=True))

    def _matches(self, pattern: str, after: int) -> Sequence[int]:
        """In order, every matching seq above `after`, and perhaps some that are not above it."""
        if pattern == "*":
            return range(after + 1, self.latest + 1)
        search = self._searches.pop(pattern, None)
        if search is None or not search.after <= after <= search.through:
            search = _Search(after)
        if search.through < self.latest:
            names = self._names[search.through + 1 - self._first :]
            matching = set(filter(Glob(pattern).matches, set(names)))
            search.seqs.extend(compress(count(search.through + 1), map(matching.__contains__, names)))
            search.through = self.latest
        if len(self._searches) >= _MOST_SEARCHES:
            del self._searches[next(iter(self._searches))]
        self._searches[pattern] = search
        return search.seqs

    def _sweep(self) -> None:
        blanks = self.oldest - self._first
        del self._events[:blanks], self._names[:blanks]
        self._first = self.oldest
        self._shared_names.clear()
        self._searches.clear()


class Budget:
    """Past `max_bytes`, the largest buffer loses its oldest events, so a flood costs only its own session."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self.used = 0
        self.evicted = 0
        # The buffers whose size may differ from their rank.
        self.changed: set[EventBuffer] = set()
        # A heap, largest first, that is only brought up to date when the budget is passed.
        self._ranking: list[tuple[int, int, EventBuffer]] = []
        self._current_rank: dict[EventBuffer, int] = {}
        self._ranks = count()

    def release(self, buffer: EventBuffer) -> None:
        self.used -= buffer.size
        self.changed.discard(buffer)
        self._current_rank.pop(buffer, None)

    def enforce(self) -> None:
        while self.used > self._max_bytes:
            largest = self._largest()
            largest.evict_oldest()
            self.changed.add(largest)

    def _largest(self) -> EventBuffer:
        if len(self._ranking) > 2 * len(self._current_rank) + 16:
            self.changed.update(self._current_rank)
            self._ranking.clear()
        while self.changed:
            buffer = self.changed.pop()
            rank = self._current_rank[buffer] = next(self._ranks)
            heapq.heappush(self._ranking, (-buffer.size, rank, buffer))
        while True:
            _, rank, buffer = heapq.heappop(self._ranking)
            if self._current_rank.get(buffer) == rank:
                return buffer
