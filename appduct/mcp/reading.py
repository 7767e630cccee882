"""The tools that only read: listing, describing, draining and waiting."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from appduct.control import lasting
from appduct.control.channel import Channel
from appduct.control.flat import flat_event, flat_wait
from appduct.control.messages import Params, RemoteError
from appduct.control.rawjson import decode, encode_object
from appduct.mcp.catalog import PAGE_SIZE, RESULT_MAX_BYTES
from appduct.mcp.overflow import Overflow
from appduct.mcp.request import Request
from appduct.mcp.results import ToolResult, gap_notes, json_result
from appduct.mcp.splitting import elements, members
from appduct.protocol.limits import DEFAULT_CALL_TIMEOUT_MS
from appduct.protocol.signature import event_signature, summary, tool_signature

_MOST_GROUPS = 100


class Reading:
    def __init__(self, channel: Channel, overflow: Overflow) -> None:
        self._channel, self._overflow = channel, overflow

    async def sessions(self) -> bytes:
        return await lasting.read(self._channel, "sessions.list", {})

    async def list_tools(self, request: Request) -> ToolResult:
        session, reply = await self.registry("tools.list", request.arguments)
        page = decode(reply)
        tools, notes = _within_budget(map(_listed_tool, page["tools"]), request)
        if len(page["groups"]) > _MOST_GROUPS:
            notes.append(f"`groups` has the first {_MOST_GROUPS} of {len(page['groups'])}. Use `filter`.")
        listing = {
            **_heading(session, page, request),
            "groups": page["groups"][:_MOST_GROUPS],
            "tools": tools,
        }
        return json_result(encode_object(listing), *notes)

    async def describe_tool(self, request: Request) -> ToolResult:
        session, tool = await self.registry("tools.describe", request.arguments)
        heading = {"session": session["alias"], "signature": tool_signature(decode(tool))}
        return json_result(encode_object(heading | self._fit_schemas(tool)))

    async def list_events(self, request: Request) -> ToolResult:
        session, reply = await self.registry("events.list", {**request.arguments, "hints": True})
        page = decode(reply)
        listed = [_listed_event(event) for event in page["events"]]
        if listed and "*" not in request.arguments.get("name", "*"):
            (declared,) = elements(members(reply)["events"])
            listed[0]["payload_schema"] = self._fit_schemas(declared).get("payload_schema")
        events, notes = _within_budget(listed, request)
        listing = {**_heading(session, page, request), "events": events}
        return json_result(encode_object(listing), *notes, *_hints(page.get("hint")))

    async def events(self, request: Request) -> ToolResult:
        page = members(
            await lasting.read(self._channel, "events.since", {**request.arguments, "hints": True})
        )
        hints = _hints(decode(page.pop("hint", b"null")))
        events = _array([flat_event(event) for event in elements(page["events"])])
        return json_result(encode_object({**page, "events": events}), *gap_notes(page), *hints)

    async def wait_for_event(self, request: Request) -> ToolResult:
        reply = await lasting.wait_for_event(self._channel, request.arguments)
        return json_result(flat_wait(reply), *gap_notes(members(reply)))

    async def registry(self, method: str, params: Params) -> tuple[dict[str, Any], bytes]:
        """The selected session, and the answer to a request about its tools or events."""
        session = decode(
            await lasting.read(self._channel, "sessions.describe", {"selector": params.get("selector")})
        )
        params = {**params, "selector": session["sessionId"]}
        try:
            return session, await lasting.read(self._channel, method, params)
        except RemoteError as error:
            if error.type != "session_suspended" or session.get("suspendReason") != "daemon_restart":
                raise
        # A daemon that was killed has lost the registries, which the app is about to send again.
        with suppress(RemoteError):
            await lasting.wait_for_session(self._channel, session["sessionId"], DEFAULT_CALL_TIMEOUT_MS)
        return session, await lasting.read(self._channel, method, params)

    def _fit_schemas(self, descriptor: bytes) -> dict[str, bytes]:
        return {
            key: self._overflow.fit(value, RESULT_MAX_BYTES, "schema") if key.endswith("_schema") else value
            for key, value in members(descriptor).items()
        }


def _heading(session: dict[str, Any], page: dict[str, Any], request: Request) -> dict[str, object]:
    return {"session": session["alias"], "total": page["total"], "limit": request.arguments["limit"]}


def _within_budget(entries: Iterable[dict[str, object]], request: Request) -> tuple[bytes, list[str]]:
    """An app chooses how long its descriptions are. The budget grows with a `limit` above the default."""
    room = RESULT_MAX_BYTES * max(1, request.arguments["limit"] / PAGE_SIZE)
    kept: list[bytes] = []
    for entry in map(encode_object, entries):
        room -= len(entry)
        if kept and room < 0:
            offset = request.arguments.get("offset", 0) + len(kept)
            return _array(kept), [
                f"This page stops at {len(kept)}, for its size. Go on with `offset` {offset}."
            ]
        kept.append(entry)
    return _array(kept), []


def _listed_tool(tool: dict[str, Any]) -> dict[str, object]:
    return {
        "name": tool["name"],
        "signature": tool_signature(tool),
        "summary": summary(tool["description"]),
        "group": tool["group"] or b"null",
        "policy": tool["policy"],
        "annotations": tool.get("annotations"),
    }


def _listed_event(event: dict[str, Any]) -> dict[str, object]:
    return {"name": event["name"], "signature": event_signature(event), "description": event["description"]}


def _hints(hint: str | None) -> list[str]:
    return [hint] if hint else []


def _array(encoded: list[bytes]) -> bytes:
    return b"[%b]" % b",".join(encoded)
