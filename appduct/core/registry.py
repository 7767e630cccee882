"""What an app has declared, and how callers list it: one kind of registry for tools and for events."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterable
from heapq import nlargest
from operator import attrgetter
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.json import encode

from appduct.core.policy import Ruling
from appduct.protocol.closes import Close, Refusal
from appduct.protocol.contract import GroupTotal, ListedTool, ListTools, Paged, ToolPage
from appduct.protocol.descriptors import EventDescriptor, ToolDescriptor
from appduct.protocol.glob import Glob
from appduct.protocol.limits import MAX_REGISTRY_BYTES, MAX_REGISTRY_ENTRIES
from appduct.protocol.text import quoted

_name_of = attrgetter("name")


class Tool(Struct, gc=False):
    name: str
    descriptor: ToolDescriptor
    listed: ListedTool
    # What `filter` looks in: the name and the description, parted by a letter that no folded text has.
    folded: str
    policy_advice: str


E = TypeVar("E", Tool, EventDescriptor)


def tool_entry(tool: ToolDescriptor, ruling: Ruling) -> Tool:
    listed = ListedTool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=tool.annotations or None,
        timeout_ms=int(tool.timeout_ms) if tool.timeout_ms else None,
        group=tool.group or None,
        policy=ruling.decision,
    )
    return Tool(tool.name, tool, listed, f"{tool.name.lower()}A{tool.description.casefold()}", ruling.advice)


class Registry(Generic[E]):
    __slots__ = ("_bytes", "by_name", "group_sizes", "is_known", "ordered")

    def __init__(self) -> None:
        self.by_name: dict[str, E] = {}
        self.ordered: list[E] = []
        self.group_sizes: Counter[str | None] = Counter()
        # False after a crash, until the app declares again.
        self.is_known = True
        self._bytes = 0

    def __len__(self) -> int:
        return len(self.ordered)

    def replace(self, entries: Iterable[E]) -> None:
        by_name = {entry.name: entry for entry in entries}
        self._resize(len(by_name), sum(map(_size, by_name.values())))
        self.by_name, self.ordered = by_name, sorted(by_name.values(), key=_name_of)
        self.group_sizes = Counter(map(_group, self.ordered))

    def upsert(self, entry: E) -> None:
        old = self.by_name.get(entry.name)
        count, freed = (len(self), _size(old)) if old else (len(self) + 1, 0)
        self._resize(count, self._bytes - freed + _size(entry))
        if old:
            self._drop(old)
        self.by_name[entry.name] = entry
        self.group_sizes[_group(entry)] += 1
        insort(self.ordered, entry, key=_name_of)

    def remove(self, name: str) -> None:
        if old := self.by_name.get(name):
            self._resize(len(self) - 1, self._bytes - _size(old))
            self._drop(old)

    def matching(self, pattern: str) -> list[E]:
        glob = Glob(pattern)
        if pattern == "*":
            return self.ordered
        if glob.is_exact:
            return [self.by_name[pattern]] if pattern in self.by_name else []
        return [entry for entry in self.ordered if glob.matches(entry.name)]

    def nearest_names(self, wanted: str) -> str:
        """The few names that share most letter triples with `wanted`. It is quick on the largest registry."""
        folded = wanted[:40].lower()
        triples = {folded[at : at + 3] for at in range(max(1, len(folded) - 2))}

        def likeness(name: str) -> tuple[int, int]:
            return sum(map(name[:128].lower().__contains__, triples)), -len(name)

        return ", ".join(map(quoted, nlargest(5, self.by_name, key=likeness)))

    def _drop(self, entry: E) -> None:
        del self.by_name[entry.name], self.ordered[bisect_left(self.ordered, entry.name, key=_name_of)]
        group = _group(entry)
        self.group_sizes[group] -= 1
        if not self.group_sizes[group]:
            del self.group_sizes[group]

    def _resize(self, count: int, size: int) -> None:
        if count > MAX_REGISTRY_ENTRIES or size > MAX_REGISTRY_BYTES:
            cause = f"a registry holds at most {MAX_REGISTRY_ENTRIES} entries and {MAX_REGISTRY_BYTES} bytes"
            raise Refusal(Close.INVALID_REGISTRY, cause)
        self._bytes, self.is_known = size, True


def list_tools(tools: Registry[Tool], query: ListTools) -> ToolPage:
    found, group, text = tools.ordered, query.group, query.filter.casefold()
    if group:
        found = [tool for tool in found if f"{tool.listed.group or ''}/".startswith(f"{group}/")]
    if text:
        found = [tool for tool in found if text in tool.folded]
    return ToolPage([tool.listed for tool in page_of(found, query)], len(found), _totals(tools.group_sizes))


def page_of(found: list[E], query: Paged) -> list[E]:
    return found[query.offset : query.offset + query.limit if query.limit else None]


def _totals(group_sizes: Counter[str | None]) -> list[GroupTotal]:
    totals: dict[tuple[str, ...], int] = {}
    for group, size in group_sizes.items():
        if group:
            path = tuple(group.split("/"))
            for counted in {path[:1], path}:
                totals[counted] = totals.get(counted, 0) + size
    rows = [GroupTotal("/".join(path), totals[path]) for path in sorted(totals)]
    return [*rows, GroupTotal(None, group_sizes[None])] if group_sizes[None] else rows


def _size(entry: Tool | EventDescriptor) -> int:
    return len(encode(entry.descriptor if isinstance(entry, Tool) else entry))


def _group(entry: Tool | EventDescriptor) -> str | None:
    return entry.listed.group if isinstance(entry, Tool) else None
