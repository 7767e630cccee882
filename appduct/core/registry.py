"""What an app has declared: one kind of registry for tools and for events."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import Any, Generic, TypeVar

from msgspec import Struct

from appduct.protocol.closes import Close, Refusal
from appduct.protocol.limits import MAX_REGISTRY_BYTES, MAX_REGISTRY_ENTRIES


class Entry(Struct, gc=False):
    name: str
    # Encoded once, as it is listed. It begins with the app's own descriptor, less its closing brace.
    listed: bytes
    descriptor_bytes: int
    group: str | None

    def descriptor(self) -> bytes:
        return self.listed[: self.descriptor_bytes - 1] + b"}"


E = TypeVar("E", bound=Entry)
T = TypeVar("T")

_name_of = attrgetter("name")
_MOST_REMEMBERED = 32


class Registry(Generic[E]):
    __slots__ = ("_bytes", "_remembered", "by_name", "group_sizes", "is_known", "ordered")

    def __init__(self) -> None:
        self.by_name: dict[str, E] = {}
        self.ordered: list[E] = []
        self.group_sizes: Counter[str | None] = Counter()
        # False after a crash, until the app declares again.
        self.is_known = True
        self._bytes = 0
        self._remembered: dict[Hashable, Any] = {}

    def __len__(self) -> int:
        return len(self.ordered)

    def replace(self, entries: Iterable[E]) -> None:
        by_name = {entry.name: entry for entry in entries}
        self._resize(len(by_name), sum(entry.descriptor_bytes for entry in by_name.values()))
        self.by_name, self.ordered = by_name, sorted(by_name.values(), key=_name_of)
        self.group_sizes = Counter(entry.group for entry in self.ordered)

    def upsert(self, entry: E) -> None:
        old = self.by_name.get(entry.name)
        count, freed = (len(self), old.descriptor_bytes) if old else (len(self) + 1, 0)
        self._resize(count, self._bytes - freed + entry.descriptor_bytes)
        if old:
            self._drop(old)
        self.by_name[entry.name] = entry
        self.group_sizes[entry.group] += 1
        insort(self.ordered, entry, key=_name_of)

    def remove(self, name: str) -> None:
        if old := self.by_name.get(name):
            self._resize(len(self) - 1, self._bytes - old.descriptor_bytes)
            self._drop(old)

    def remember(self, key: Hashable, work_out: Callable[[], T]) -> T:
        """The result of work that depends on the entries alone, kept until they change."""
        if key not in self._remembered:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = work_out()
        return self._remembered[key]  # type: ignore[no-any-return]

    def _drop(self, entry: E) -> None:
        del self.by_name[entry.name], self.ordered[bisect_left(self.ordered, entry.name, key=_name_of)]
        self.group_sizes[entry.group] -= 1
        if not self.group_sizes[entry.group]:
            del self.group_sizes[entry.group]

    def _resize(self, count: int, size: int) -> None:
        if count > MAX_REGISTRY_ENTRIES or size > MAX_REGISTRY_BYTES:
            cause = f"a registry holds at most {MAX_REGISTRY_ENTRIES} entries and {MAX_REGISTRY_BYTES} bytes"
            raise Refusal(Close.INVALID_REGISTRY, cause)
        self._bytes, self.is_known = size, True
        self._remembered.clear()
