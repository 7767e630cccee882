"""The events that a session retains, and the one limit on the memory of all such buffers."""

import heapq
from array import array
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

from appduct.core.app_events import cap_payload
from appduct.protocol.glob import Glob


class Page(NamedTuple):
    events: list[bytes]
    cursor: int
    dropped: int
    remaining: int


class EventBuffer:
    __slots__ = ("_budget", "_capacity", "_capped", "_events", "_first", "_seqs", "latest", "oldest", "size")

    def __init__(self, capacity: int, budget: "Budget", latest: int = 0) -> None:
        self._capacity, self._budget = capacity, budget
        self.latest = latest
        # The oldest retained seq, or the next seq when nothing is retained.
        self.oldest = latest + 1
        self.size = 0
        # Evicted events leave blanks, which are swept in bulk. `_first` is the seq of the first slot.
        self._events: list[bytes] = []
        self._first = self.oldest
        # The seqs of each name, so that a filtered page need not look at the events that it skips.
        self._seqs: dict[str, array[int]] = {}
        self._capped: dict[int, tuple[int, bytes]] = {}

    def append(self, name: str, event: bytes) -> None:
        """Retains the event as `latest + 1`. Call `Budget.enforce` once it has been passed on."""
        self.latest += 1
        self._events.append(event)
        if name in self._seqs:
            self._seqs[name].append(self.latest)
        else:
            self._seqs[name] = array("q", [self.latest])
        self.size += len(event)
        self._budget.grow(self, len(event))
        if self.latest - self.oldest >= self._capacity:
            self.evict_oldest()

    def evict_oldest(self) -> None:
        slot = self.oldest - self._first
        freed = len(self._events[slot])
        self._events[slot] = b""
        if self._capped:
            self._capped.pop(self.oldest, None)
        self.oldest += 1
        self.size -= freed
        self._budget.used -= freed
        self._budget.evicted += 1
        if slot >= self.latest - self.oldest:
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
        seqs: Sequence[int]
        if pattern == "*":
            matches = self.latest - after
            seqs = range(after + 1, self.latest + 1)[:limit]
        else:
            starts = [(seqs, bisect_right(seqs, after)) for seqs in self._seqs_matching(pattern)]
            matches = sum(len(seqs) - start for seqs, start in starts)
            seqs = sorted(chain.from_iterable(seqs[at : limit and at + limit] for seqs, at in starts))[:limit]
        remaining = matches - len(seqs)
        events = [self.event(seq, max_bytes) for seq in seqs]
        return Page(events, seqs[-1] if remaining else self.latest, self.dropped(since), remaining)

    def last_match(self, pattern: str) -> int | None:
        seq = max((seqs[-1] for seqs in self._seqs_matching(pattern)), default=0)
        return seq if seq >= self.oldest else None

    def counts_after(self, since: int) -> dict[str, int]:
        after = max(since, self.oldest - 1)
        return {
            name: len(seqs) - bisect_right(seqs, after)
            for name, seqs in self._seqs.items()
            if seqs[-1] > after
        }

    def retained(self) -> Iterator[tuple[str, bytes]]:
        """Each event with its name, oldest first."""
        names = {seq: name for name, seqs in self._seqs.items() for seq in seqs}
        events = islice(self._events, self.oldest - self._first, None)
        return ((names[seq], event) for seq, event in enumerate(events, self.oldest))

    def _seqs_matching(self, pattern: str) -> list["array[int]"]:
        glob = Glob(pattern)
        if glob.is_exact:
            return [self._seqs[pattern]] if pattern in self._seqs else []
        return [seqs for name, seqs in self._seqs.items() if glob.matches(name)]

    def _sweep(self) -> None:
        del self._events[: self.oldest - self._first]
        self._first = self.oldest
        self._seqs = {
            name: seqs[bisect_right(seqs, self.oldest - 1) :]
            for name, seqs in self._seqs.items()
            if seqs[-1] >= self.oldest
        }


class Budget:
    """Past `max_bytes`, the largest buffer loses its oldest events, so a flood costs only its own session."""

    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self.used = 0
        self.evicted = 0
        self._grown: set[EventBuffer] = set()
        # A heap, largest first, that is only brought up to date when the budget is passed.
        self._ranking: list[tuple[int, int, EventBuffer]] = []
        self._current_rank: dict[EventBuffer, int] = {}
        self._ranks = count()

    def grow(self, buffer: EventBuffer, size: int) -> None:
        self.used += size
        self._grown.add(buffer)

    def release(self, buffer: EventBuffer) -> None:
        self.used -= buffer.size
        self._grown.discard(buffer)
        self._current_rank.pop(buffer, None)

    def enforce(self) -> None:
        while self.used > self._max_bytes:
            largest = self._largest()
            largest.evict_oldest()
            self._grown.add(largest)

    def _largest(self) -> EventBuffer:
        if len(self._ranking) > 2 * len(self._current_rank) + 16:
            self._grown.update(self._current_rank)
            self._ranking.clear()
        while self._grown:
            buffer = self._grown.pop()
            rank = self._current_rank[buffer] = next(self._ranks)
            heapq.heappush(self._ranking, (-buffer.size, rank, buffer))
        while True:
            _, rank, buffer = heapq.heappop(self._ranking)
            if self._current_rank.get(buffer) == rank:
                return buffer
