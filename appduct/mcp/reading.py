"""The tools that only read: listing, describing, draining and waiting."""

from collections.abc import Iterable

from msgspec import Raw
from msgspec.json import encode

from appduct.control import retrying
from appduct.control.arguments import build
from appduct.control.channel import Channel
from appduct.control.events import counters, flatten, flatten_wait, gap_notes, omitted_note
from appduct.control.logs import NEWEST
from appduct.control.messages import members
from appduct.control.rawjson import decode
from appduct.control.runs import runs_note
from appduct.control.timeline import read_timeline
from appduct.mcp.arguments import Arguments, Request
from appduct.mcp.catalog import PAGE_BYTES, PAGE_SIZE, RESULT_MAX_BYTES
from appduct.mcp.overflow import Overflow
from appduct.mcp.results import ToolResult, json_result
from appduct.protocol import contract
from appduct.protocol.contract import Method, P, R, SessionEntry
from appduct.protocol.descriptors import EventDescriptor
from appduct.protocol.images import without_images
from appduct.protocol.signature import event_signature, summary, tool_signature

_MOST_GROUPS = 100
_NOT_FOR_AN_AGENT = {"sessionId", "receivedAt", "tag"}
_CUT = "This entry is cut, for its size. The command `appduct {}` shows all of it."


class Reading:
    def __init__(self, channel: Channel, overflow: Overflow) -> None:
        self._channel, self._overflow = channel, overflow

    async def list_tools(self, request: Request) -> ToolResult:
        session, page = await self._read_registry(contract.TOOLS_LIST, {**request.arguments, "hints": True})
        groups = encode(page.groups[:_MOST_GROUPS])
        tools, notes = _within_budget(map(_listed_tool, page.tools), PAGE_BYTES - len(groups), request)
        if len(page.groups) > _MOST_GROUPS:
            notes.append(f"`groups` has the first {_MOST_GROUPS} of {len(page.groups)}. Use `filter`.")
        heading = {"session": session.alias, "total": page.total, "limit": request.arguments["limit"]}
        return json_result({**heading, "groups": Raw(groups), "tools": tools}, [*notes, page.hint])

    async def describe_tool(self, request: Request) -> ToolResult:
        session, tool = await self._read_registry(contract.TOOLS_DESCRIBE, request.arguments)
        fields = {
            key: self._overflow.fit(value, RESULT_MAX_BYTES, "schema") for key, value in members(tool).items()
        }
        signature = tool_signature(decode(encode(tool)))
        return json_result({"session": session.alias, "signature": signature, **fields})

    async def list_events(self, request: Request) -> ToolResult:
        session, page = await self._read_registry(contract.EVENTS_LIST, {**request.arguments, "hints": True})
        listed = list(map(_listed_event, page.events))
        if (
            listed
            and "*" not in request.arguments.get("name", "*")
            and (schema := page.events[0].payload_schema)
        ):
            listed[0]["payload_schema"] = self._overflow.fit(
                schema, max(1, PAGE_BYTES - len(encode(listed))), "schema"
            )
        events, notes = _within_budget(listed, PAGE_BYTES, request)
        heading = {"session": session.alias, "total": page.total, "limit": request.arguments["limit"]}
        return json_result({**heading, "events": events}, [*notes, page.hint])

    async def events(self, request: Request) -> ToolResult:
        query = {**request.arguments, "hints": True}
        # The daemon measures its own form of the events, which is the longer one.
        query["max_bytes"] = min(query.get("max_bytes", PAGE_BYTES), PAGE_BYTES)
        if "last" in query and query["limit"] == PAGE_SIZE:
            del query["limit"]
        page = await self._read(contract.EVENTS_SINCE, query)
        events = list(map(flatten, page.events))
        return json_result({"events": events, **counters(page)}, [*gap_notes(page), page.hint])

    async def wait_for_event(self, request: Request) -> ToolResult:
        reply = await retrying.wait_for_event(
            self._channel, build(contract.WaitForEvent, **request.arguments)
        )
        return json_result(members(flatten_wait(reply)), gap_notes(reply))

    async def logs(self, request: Request) -> ToolResult:
        query = {**request.arguments, "hints": True, "max_bytes": PAGE_BYTES}
        if "last" not in query:
            query["limit" if "since" in query else "last"] = NEWEST
        page = await self._read(contract.LOGS_SINCE, query)
        notes = [runs_note(page), *gap_notes(page), page.hint]
        # The daemon gives one entry even if it does not fit. A file is no place for it.
        if len(page.logs) == 1 and len(encode(page.logs)) > PAGE_BYTES:
            _shorten(page.logs[0])
            notes.append(_CUT.format("logs"))
        return json_result({"logs": page.logs, **counters(page)}, notes)

    async def timeline(self, request: Request) -> ToolResult:
        query = {**request.arguments, "hints": True, "max_bytes": PAGE_BYTES}
        if "last" not in query and "limit" not in query:
            query["limit" if "cursor" in query else "last"] = PAGE_SIZE
        page = await read_timeline(self._channel, build(contract.ReadTimeline, **query))
        notes = _timeline_notes(page)
        if (
            len(page.entries) == 1
            and len(encode(page.entries)) > PAGE_BYTES
            and _shorten_any(page.entries[0])
        ):
            notes.append(_CUT.format("timeline"))
        return json_result({"entries": list(map(_for_an_agent, page.entries)), **counters(page)}, notes)

    async def _read(self, method: Method[P, R], arguments: Arguments) -> R:
        return await retrying.read(self._channel, method, build(method.params, **arguments))

    async def _read_registry(self, method: Method[P, R], arguments: Arguments) -> tuple[SessionEntry, R]:
        session = await self._read(contract.SESSIONS_DESCRIBE, {"selector": arguments.get("selector")})
        return session, await self._read(method, {**arguments, "selector": session.session_id})


def _within_budget(entries: Iterable[object], room: int, request: Request) -> tuple[list[Raw], list[str]]:
    """An app chooses how long its descriptions are, so `limit` alone does not bound a page."""
    kept: list[Raw] = []
    for entry in map(encode, entries):
        room -= len(entry) + 1
        if kept and room < 0:
            offset = request.arguments.get("offset", 0) + len(kept)
            return kept, [f"This page stops at {len(kept)}, for its size. Go on with `offset` {offset}."]
        kept.append(Raw(entry))
    return kept, []


def _shorten(entry: contract.LogEntry | contract.LoggedEntry) -> None:
    """It then fits in a page even if each character is a six-byte escape."""
    entry.name, entry.message = entry.name[:128], entry.message[:2048]
    entry.stack = [frame[:256] for frame in entry.stack[:4]] if entry.stack else None
    if request := entry.request:
        request.url, request.body = request.url[:512], request.body and request.body[:512]


def _shorten_any(entry: contract.TimelineEntry) -> bool:
    """False when only a raised `payloadMaxBytes` can have made it large."""
    before = encode(entry)
    if isinstance(entry, contract.LoggedEntry):
        _shorten(entry)
    elif isinstance(entry, contract.CallEntry | contract.EventEntry):
        entry.name = entry.name[:128]
    if isinstance(entry, contract.CallEntry):
        entry.wait_for = entry.wait_for and entry.wait_for[:128]
        if entry.error:
            entry.error.message = entry.error.message[:1024]
    return encode(entry) != before


def _for_an_agent(entry: contract.TimelineEntry) -> dict[str, Raw]:
    return {key: without_images(each) for key, each in members(entry).items() if key not in _NOT_FOR_AN_AGENT}


def _timeline_notes(page: contract.TimelinePage) -> list[str | None]:
    gaps = sum(isinstance(entry, contract.GapEntry) for entry in page.entries)
    said = f"gaps: {gaps}. Entries may be missing where `kind` is gap, so check the app's state."
    return [said if gaps else None, omitted_note(page.omitted) if page.omitted else None, page.hint]


def _listed_tool(tool: contract.ListedTool) -> dict[str, object]:
    return {
        "name": tool.name,
        "signature": tool_signature(decode(encode(tool))),
        "summary": summary(tool.description),
        "group": tool.group,
        "policy": tool.policy,
        **({} if tool.annotations is None else {"annotations": tool.annotations}),
    }


def _listed_event(event: EventDescriptor) -> dict[str, object]:
    signature = event_signature(decode(encode(event)))
    return {"name": event.name, "signature": signature, "description": event.description}
