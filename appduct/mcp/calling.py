"""`appduct_call_tool`"""

from contextlib import suppress

from msgspec import Raw
from msgspec.json import encode
from msgspec.structs import replace

from appduct.control.arguments import build
from appduct.control.channel import Channel
from appduct.control.events import flatten_wait, gap_notes
from appduct.control.messages import RemoteError
from appduct.control.rawjson import decode
from appduct.control.retrying import call_tool
from appduct.mcp.arguments import Arguments, Request
from appduct.mcp.catalog import PAYLOAD_MAX_BYTES, WAIT_TIMEOUT_MS
from appduct.mcp.consent import Consent, can_ask
from appduct.mcp.images import detach_images
from appduct.mcp.overflow import Overflow
from appduct.mcp.results import ToolResult, text_result, with_notes
from appduct.protocol.contract import Called, CallTool, WaitFor
from appduct.protocol.errors import AppductError
from appduct.protocol.jsontext import compact


class Calling:
    def __init__(self, channel: Channel, overflow: Overflow) -> None:
        self._channel, self._overflow = channel, overflow
        self._consent = Consent()

    async def call_tool(self, request: Request) -> ToolResult:
        """With no `structuredContent`: a host that shows it would drop the second block."""
        reply = await self._call(request)
        result, images = detach_images(reply.result)
        first: bytes | Raw = self._overflow.fit(result, request.arguments["result_max_bytes"])
        if reply.event:
            first = encode({"result": first, "event": flatten_wait(reply)})
        problems = {"problems": reply.problems} if reply.problems else {}
        second = with_notes({"cursor": reply.cursor, **problems}, [*gap_notes(reply), reply.hint])
        return text_result(compact(first).decode(), second.decode(), images=images)

    async def _call(self, request: Request) -> Called:
        call = _call_params(request.arguments)
        answer = self._consent.answer_in(request)
        if answer is None:
            try:
                return await call_tool(
                    self._channel, replace(call, can_ask=can_ask(request)), request.on_progress
                )
            except RemoteError as error:
                # No app can send this type, so the call has not gone out.
                if error.type != "consent_required":
                    raise
                session = decode(error.details_json)
            answer = await self._consent.ask(request, session["sessionId"], session["alias"])
            if answer is None:
                # With no consent and no way to ask, the daemon denies the call and audits that.
                return await call_tool(self._channel, replace(call, selector=session["sessionId"]))
        call.selector = answer.session_id
        if answer.refusal is None:
            return await call_tool(self._channel, replace(call, consent="elicitation"), request.on_progress)
        # This only writes the audit line.
        with suppress(AppductError):
            await call_tool(self._channel, replace(call, consent="declined"))
        raise AppductError("consent_declined", answer.refusal)


def _call_params(arguments: Arguments) -> CallTool:
    wait = None
    if "wait_for" in arguments:
        timeout_ms = arguments.get("wait_timeout_ms", WAIT_TIMEOUT_MS)
        wait = WaitFor(name=arguments["wait_for"], timeout_ms=timeout_ms, payload_max_bytes=PAYLOAD_MAX_BYTES)
    elif "wait_timeout_ms" in arguments:
        raise AppductError("invalid_request", "`waitTimeoutMs` needs `waitFor`, the event to wait for.")
    given = {name: arguments.get(name) for name in ("selector", "name", "timeout_ms")}
    return build(CallTool, **given, args=arguments.get("args", Raw(b"{}")), caller="mcp", wait_for=wait)
