"""`appduct_call_tool`"""

from appduct.control import lasting
from appduct.control.channel import Channel
from appduct.control.flat import flat_wait
from appduct.control.messages import Params, RemoteError
from appduct.control.rawjson import decode, encode_object
from appduct.mcp.arguments import Arguments
from appduct.mcp.catalog import PAYLOAD_MAX_BYTES, WAIT_TIMEOUT_MS
from appduct.mcp.consent import Consent, can_ask
from appduct.mcp.overflow import Overflow
from appduct.mcp.reading import Reading
from appduct.mcp.request import Request
from appduct.mcp.results import ToolResult, gap_notes, json_result
from appduct.mcp.splitting import members
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import call_timeout_ms


class Calling:
    def __init__(self, channel: Channel, reading: Reading, overflow: Overflow) -> None:
        self._channel = channel
        self._reading = reading
        self._overflow = overflow
        self._consent = Consent()

    async def call_tool(self, request: Request) -> ToolResult:
        reply = await self._call(request)
        outcome = members(reply)
        result = self._overflow.fit(outcome["result"], request.arguments["resultMaxBytes"])
        cursor = f'{{"cursor":{outcome["cursor"].decode()}}}'
        if "event" not in outcome:
            return json_result(result, cursor)
        both = encode_object({"result": result, "event": flat_wait(reply)})
        return json_result(both, cursor, *gap_notes(outcome))

    async def _call(self, request: Request) -> bytes:
        call = _call_params(request.arguments)
        session_id = self._consent.accepted_session(request)
        if session_id is None:
            if call["timeoutMs"]:
                call["selector"] = await self._check_deadline(request.arguments)
            try:
                asking = call | {"canAsk": True} if can_ask(request) else call
                return await lasting.call_tool(self._channel, asking, request.on_progress)
            except RemoteError as error:
                # No app can send this type, so the call has not gone out.
                if error.type != "consent_required":
                    raise
                session = decode(error.details_json or b"")
            session_id = session["sessionId"]
            if not await self._consent.ask(request, session_id, session["alias"]):
                # With no consent and no way to ask, the daemon denies the call and audits that.
                return await lasting.call_tool(self._channel, call | {"selector": session_id})
        call |= {"selector": session_id, "consent": "elicitation"}
        return await lasting.call_tool(self._channel, call, request.on_progress)

    async def _check_deadline(self, arguments: Arguments) -> object:
        """Refuses a timeout that the app would not honour. Returns the id of the session that it checked."""
        which = {"selector": arguments.get("selector"), "name": arguments["name"]}
        session, tool = await self._reading.registry("tools.describe", which)
        longest = call_timeout_ms(decode(tool).get("timeout_ms"))
        if arguments["timeoutMs"] > longest:
            raise AppductError(
                "invalid_request",
                f"`timeoutMs` must be from 1000 to {longest}, which is this tool's own deadline. "
                "Leave it out for the longest. `waitTimeoutMs` sets how long `waitFor` waits.",
            )
        return session["sessionId"]


def _call_params(arguments: Arguments) -> Params:
    call: Params = {
        "selector": arguments.get("selector"),
        "name": arguments["name"],
        "args": arguments.get("args", b"{}"),
        "timeoutMs": arguments.get("timeoutMs"),
        "caller": "mcp",
    }
    if "waitFor" in arguments:
        call["waitFor"] = {
            "name": arguments["waitFor"],
            "timeoutMs": arguments.get("waitTimeoutMs", WAIT_TIMEOUT_MS),
            "payloadMaxBytes": PAYLOAD_MAX_BYTES,
        }
    elif "waitTimeoutMs" in arguments:
        raise AppductError("invalid_request", "`waitTimeoutMs` needs `waitFor`, the event to wait for.")
    return call
