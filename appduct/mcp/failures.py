"""What a tool's failure looks like: `<type>: <message>`, then any details, then what to do next."""

from appduct.control.messages import encoded_details
from appduct.control.rawjson import encode_object
from appduct.mcp.overflow import PREVIEW_BYTES, Overflow
from appduct.mcp.results import ToolResult, text_result
from appduct.mcp.splitting import members
from appduct.protocol.errors import AppductError

_FAILED_WAIT_KEYS = {"called", "result", "callId", "cursor", "dropped", "interruptedAfter"}

_NEXT_STEPS = {
    "no_session": "Pair an app with appduct_connect.",
    "ambiguous_session": "Pass one of them as `selector`.",
    "unknown_session": "If the app is gone, pair it again with appduct_connect.",
    "session_suspended": "appduct_wait_for_session waits for the app. If it has exited, pair it again.",
    "tool_not_found": "appduct_list_tools lists the tools.",
    "tool_input_validation_error": "appduct_describe_tool shows what the tool takes.",
    "policy_denied": "Only the user can change the policy.",
}


def error_result(error: AppductError, overflow: Overflow, result_max_bytes: int) -> ToolResult:
    """An app's details can be as large as a result, and are kept the same way."""
    details = encoded_details(error)
    known = members(details) if details and details.startswith(b"{") else {}
    if known.keys() <= _FAILED_WAIT_KEYS and "result" in known:
        # Only the result goes to a file, since the cursor beside it is needed to go on waiting.
        details = encode_object({**known, "result": overflow.fit(known["result"], result_max_bytes)})
    # This leaves room for a result that fits, or for its preview with every byte escaped.
    room = max(result_max_bytes, 2 * PREVIEW_BYTES) + 1024
    lines = [f"{error.type}: {error.message}"]
    if details:
        lines.append(f"Details: {overflow.fit(details, room, 'details').decode()}")
    if error.type in _NEXT_STEPS:
        lines.append(_NEXT_STEPS[error.type])
    return text_result("\n".join(lines)) | {"isError": True}
