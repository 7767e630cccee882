"""What a tool's success looks like on the wire."""

from decimal import Decimal
from json import loads
from typing import Any

from pydantic_core import from_json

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


def json_result(encoded: bytes, *notes: str) -> ToolResult:
    """The JSON as text, and as `structuredContent` too when every client would read the same from it."""
    encoded = compact(encoded)
    result = text_result(encoded.decode(), *notes)
    if encoded.startswith(b"{") and (structured := _structured(encoded)) is not None:
        result["structuredContent"] = structured
    return result


def text_result(*texts: str) -> ToolResult:
    return {"content": [{"type": "text", "text": text} for text in texts], "resultType": "complete"}


def gap_notes(reply: dict[str, bytes]) -> list[str]:
    """Says in words what `dropped` and `interruptedAfter` mean, at the moment when it matters."""
    causes = []
    if dropped := int(reply.get("dropped", 0)):
        causes.append(f"up to {dropped} after `since`, of any name, left the buffer before this read")
    if seq := reply.get("interruptedAfter"):
        causes.append(f"the app's connection broke after seq {int(seq)}, and any then in transit were lost")
    if not causes:
        return []
    return [f"Events may be missing: {'; '.join(causes)}. Check the app's state with one of its tools."]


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
