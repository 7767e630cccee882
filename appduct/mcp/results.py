"""What a tool's success and its failure look like on the wire."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from json import loads
from typing import Any

from msgspec import Raw
from msgspec.json import encode
from pydantic_core import from_json

from appduct.control.messages import encoded_details, read_as
from appduct.mcp.images import detach_images
from appduct.mcp.overflow import PREVIEW_BYTES, Overflow
from appduct.protocol.contract import Called
from appduct.protocol.errors import AppductError
from appduct.protocol.jsontext import compact

ToolResult = dict[str, Any]

# The parser under the Python MCP client stops at 200 levels, of which a reply's envelope takes some.
# Parsing inside these brackets admits fewer than 150.
_SPARE_LEVELS = 51
# Each level takes two bytes, so shorter text needs no such test.
_SHALLOW_BYTES = 300

# A double holds any 15 digits with a two-digit exponent, so other numbers are found by their outline.
_OUTLINE = bytes.maketrans(b"123456789.E+", b"0000000000e-")
_LONG_NUMBERS = b"0" * 16, b"0e000", b"0e-000"
_LARGEST_EXACT_INTEGER = 2**53

_FAILED_WAIT_KEYS = {"called", *Called.__struct_encode_fields__}
_NEXT_STEPS = {
    "no_session": "Then call appduct_wait_for_session. appduct_connect pairs an app with no dev server.",
    "ambiguous_session": "Pass one of them as `selector`.",
    "unknown_session": "Leave `selector` out, or start the app and call appduct_wait_for_session.",
    "session_suspended": "The app comes back by itself when it runs: call appduct_wait_for_session.",
    "tool_not_found": "appduct_list_tools lists the tools.",
    "tool_input_validation_error": "appduct_describe_tool shows what the tool takes.",
    "policy_denied": "Only the user can change the policy.",
}


def json_result(members: Mapping[str, object], notes: Iterable[str | None] = ()) -> ToolResult:
    """An object as text, and as `structuredContent` too when every client would read the same from that.

    A host shows its agent one or the other, so whatever must be said is in the object's `notes`.
    """
    encoded = compact(with_notes(members, notes))
    structured = _structured(encoded)
    return text_result(encoded.decode()) | ({} if structured is None else {"structuredContent": structured})


def with_notes(members: Mapping[str, object], notes: Iterable[str | None]) -> bytes:
    said = list(filter(None, notes))
    return encode({**members, "notes": said} if said else members)


def text_result(*texts: str, images: Iterable[object] = ()) -> ToolResult:
    return {
        "content": [*({"type": "text", "text": text} for text in texts), *images],
        "resultType": "complete",
    }


def error_result(error: AppductError, overflow: Overflow, result_max_bytes: int) -> ToolResult:
    """`<type>: <message>`, any details, and what to do next. Large details are kept as a large result is."""
    details, images = detach_images(encoded_details(error))
    known = read_as(dict[str, Raw], details) if details.startswith(b"{") else {}
    if known.keys() <= _FAILED_WAIT_KEYS and "result" in known:
        # Only the result goes to a file, since the cursor beside it is needed to go on waiting.
        details = encode({**known, "result": overflow.fit(known["result"], result_max_bytes)})
    # This leaves room for a result that fits, or for its preview with every byte escaped.
    room = max(result_max_bytes, 2 * PREVIEW_BYTES) + 1024
    lines = [f"{error.type}: {error.message}"]
    if details:
        lines.append(f"Details: {bytes(overflow.fit(details, room, 'details')).decode()}")
    if error.problems:
        lines.append(f"Problems: {encode(error.problems).decode()}")
    if error.type in _NEXT_STEPS:
        lines.append(_NEXT_STEPS[error.type])
    return text_result("\n".join(lines), images=images) | {"isError": True}


def _structured(encoded: bytes) -> object:
    spare = _SPARE_LEVELS if len(encoded) >= _SHALLOW_BYTES else 0
    try:
        value = from_json(b"".join((b"[" * spare, encoded, b"]" * spare)))
        outline = encoded.translate(_OUTLINE)
        if any(map(outline.__contains__, _LONG_NUMBERS)):
            loads(encoded, parse_int=_check_integer, parse_float=_check_fraction)
    except (ValueError, ArithmeticError):
        return None
    for _ in range(spare):
        (value,) = value
    return value


def _check_integer(digits: str) -> None:
    if abs(int(digits)) > _LARGEST_EXACT_INTEGER:
        raise ValueError("a client would round this")


def _check_fraction(digits: str) -> None:
    if Decimal(digits) != Decimal(repr(float(digits))):
        raise ValueError("a client would round this")
