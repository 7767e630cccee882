"""The tools that only read: listing, describing, draining and waiting."""

from contextlib import suppress
from typing import Any

from appduct.control import lasting
from appduct.control.channel import Channel
from appduct.control.flat import flat_event, flat_wait
from appduct.control.messages import Params, RemoteError
from appduct.control.rawjson import decode, encode_object
from appduct.mcp.request import Request
from appduct.mcp.results import ToolResult, gap_notes, json_result
from appduct.mcp.splitting import elements, members
from appduct.protocol.limits import DEFAULT_CALL_TIMEOUT_MS
from appduct.protocol.signature import event_signature, summary, tool_signature


class Reading:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    async def sessions(self) -> bytes:
        return await lasting.read(self._channel, "sessions.list", {})

    async def list_tools(self, request: Request) -> ToolResult:
        session, reply = await self.registry("tools.list", request.arguments)
        page = decode(reply)
        return _object(
            session=session["alias"],
            total=page["total"],
            limit=request.arguments["limit"],
            groups=page["groups"],
            tools=[_listed_tool(tool) for tool in page["tools"]],
        )

    async def describe_tool(self, request: Request) -> ToolResult:
        session, tool = await self.registry("tools.describe", request.arguments)
        return _object(session=session["alias"], signature=tool_signature(decode(tool)), **members(tool))

    async def list_events(self, request: Request) -> ToolResult:
        session, reply = await self.registry("events.list", {**request.arguments, "hints": True})
        page = decode(reply)
        listed = [_listed_event(event) for event in page["events"]]
        events: object = listed
        if listed and "*" not in request.arguments.get("name", "*"):
            (declared,) = elements(members(reply)["events"])
            schema = members(declared).get("payload_schema")
            events = _array([encode_object({**listed[0], "payload_schema": schema})])
        fields = {"session": session["alias"], "total": page["total"], "limit": request.arguments["limit"]}
        return json_result(encode_object({**fields, "events": events}), *_hints(page.get("hint")))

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


def _listed_tool(tool: dict[str, Any]) -> dict[str, object]:
    return {
        "name": tool["name"],
        "signature": tool_signature(tool),
        "summary": summary(tool["description"]),
        **{key: tool[key] for key in ("group", "policy", "annotations") if key in tool},
    }


def _listed_event(event: dict[str, Any]) -> dict[str, object]:
    return {"name": event["name"], "signature": event_signature(event), "description": event["description"]}


def _hints(hint: str | None) -> list[str]:
    return [hint] if hint else []


def _array(encoded: list[bytes]) -> bytes:
    return b"[%b]" % b",".join(encoded)


def _object(**fields: object) -> ToolResult:
    return json_result(encode_object(fields))
