"""The entries that a stream retains, and the limits that all streams of one name share."""

import heapq
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import compress, count
from operator import attrgetter
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from appduct.protocol.frames import PostedEvent
from appduct.protocol.glob import Glob


class Named(Protocol):
    name: str


Kept = TypeVar("Kept", bound=Named)

_MOST_SEARCHES = 8
_EVICTED: Any = PostedEvent("", 0)
_name_of = attrgetter("name")


class Retained(NamedTuple, Generic[Kept]):
    """An entry, with its number and the daemon's time in Unix ms."""

    seq: int
    time: int
    entry: Kept


class _Search:
    """The slots from `start` to before `end` whose names match a pattern."""

    __slots__ = ("end", "slots", "start")

    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.slots = array("q")


class Buffer(Generic[Kept]):
    """Columns with one slot for each entry, in order of seq. A slot's number holds until more are added."""

    def __init__(self, budget: "Budget") -> None:
        self._budget = budget
        self.size = 0
        self.entries: list[Kept] = []
        self.seqs, self.times, self.sizes = array("q"), array("q"), array("q")
        # The slots before this one are evicted, and are swept away in bulk.
        self.oldest = 0
        self._shared_names: dict[str, str] = {}
        # A reader that pages with one pattern has each entry's name looked at once.
        self._searches: dict[str, _Search] = {}

    @property
    def max_entries(self) -> int:
        return self._budget.max_entries

    def shared_name(self, name: str) -> str:
        """One string for the many entries of a name."""
        return self._shared_names.setdefault(name, name)

    def extend(self, first_seq: int, time: int, entries: list[Kept], sizes: list[int]) -> None:
        self.entries += entries
        self.seqs.extend(range(first_seq, first_seq + len(entries)))
        self.times += array("q", (time,)) * len(entries)
        self.sizes.fromlist(sizes)
        self._grow(sum(sizes))

    def append(self, seq: int, time: int, entry: Kept, size: int) -> None:
        self.entries.append(entry)
        self.seqs.append(seq)
        self.times.append(time)
        self.sizes.append(size)
        self._grow(size)

    def evict(self, number: int) -> None:
        start, budget = self.oldest, self._budget
        end = self.oldest = start + number
        if number == 1:
            size, self.entries[start] = self.sizes[start], _EVICTED
        else:
            size, self.entries[start:end] = sum(self.sizes[start:end]), [_EVICTED] * number
        self.size -= size
        budget.used -= size
        budget.evicted += number
        if end * 2 >= len(self.entries):
            self._sweep()

    def fit(self) -> None:
        """Call this when the budget has changed."""
        self._grow(0)

    def clear(self) -> None:
        self._budget.release(self)
        self.oldest, self.size = len(self.entries), 0
        self._sweep()

    def at(self, slot: int) -> Retained[Kept]:
        return Retained(self.seqs[slot], self.times[slot], self.entries[slot])

    def slot_of(self, seq: int) -> int | None:
        slot = self.slot_after(seq) - 1
        return slot if slot >= self.oldest and self.seqs[slot] == seq else None

    def enlarge(self, seq: int, size: int) -> None:
        """An entry has gained this many bytes."""
        if (slot := self.slot_of(seq)) is not None:
            self.sizes[slot] += size
            self._grow(size)

    def count_between(self, since: int, through: int) -> int:
        return self.slot_after(through) - self.slot_after(since)

    def matches(self, pattern: str, since: int) -> Sequence[int]:
        """The slots of the retained entries after `since` that match, oldest first."""
        start, end = self.slot_after(since), len(self.entries)
        if pattern == "*":
            return range(start, end)
        search = self._searches.pop(pattern, None)
        if search is None or not search.start <= start <= search.end:
            search = _Search(start)
        if search.end < end:
            names = list(map(_name_of, self.entries[search.end :]))
            if matching := set(filter(Glob(pattern).matches, set(names))):
                search.slots.extend(compress(count(search.end), map(matching.__contains__, names)))
            search.end = end
        if len(self._searches) >= _MOST_SEARCHES:
            del self._searches[next(iter(self._searches))]
        self._searches[pattern] = search
        return search.slots[bisect_right(search.slots, start - 1) :]

    def slot_after(self, seq: int) -> int:
        return bisect_right(self.seqs, seq, self.oldest)

    def _grow(self, size: int) -> None:
        budget = self._budget
        self.size += size
        budget.used += size
        budget.changed.add(self)
        if (excess := len(self.entries) - self.oldest - budget.max_entries) > 0:
            self.evict(excess)
        if budget.used > budget.max_bytes:
            budget.enforce()

    def _sweep(self) -> None:
        evicted, self.oldest = self.oldest, 0
        del self.entries[:evicted], self.seqs[:evicted], self.times[:evicted], self.sizes[:evicted]
        self._shared_names.clear()
        self._searches.clear()


class Budget:
    """Past `max_bytes`, the largest buffer loses its oldest entries, so a flood costs its sender alone."""

    def __init__(self, max_entries: int, max_bytes: int) -> None:
        # For each buffer, and for all of them together.
        self.max_entries, self.max_bytes = max_entries, max_bytes
        self.used = 0
        self.evicted = 0
        # The buffers whose size may differ from their rank.
        self.changed: set[Buffer[Any]] = set()
        # A heap, largest first, that is only brought up to date when the budget is passed.
        self._ranking: list[tuple[int, int, Buffer[Any]]] = []
        self._current_rank: dict[Buffer[Any], int] = {}
        self._ranks = count()

    def release(self, buffer: Buffer[Any]) -> None:
        self.used -= buffer.size
        self.changed.discard(buffer)
        self._current_rank.pop(buffer, None)

    def enforce(self) -> None:
        while self.used > self.max_bytes:
            largest = self._largest()
            largest.evict(1)
            self.changed.add(largest)

    def _largest(self) -> Buffer[Any]:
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
