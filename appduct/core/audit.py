"""What is recorded of a call."""

import hashlib
from typing import Literal

import msgspec
from msgspec import Raw, Struct

from appduct.protocol.jsontext import compact

Outcome = Literal["ok", "error", "denied", "cancelled"]

# Fractions keep the digits that the caller wrote.
_decode = msgspec.json.Decoder(float_hook=Raw).decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


class AuditLine(Struct, rename="camel", omit_defaults=True, gc=False):
    ts: str
    session_id: str
    alias: str
    tool: str
    args_sha256: str
    outcome: Outcome
    duration_ms: int
    caller: str
    consent: str | None = None
    error_type: str | None = None
    denied_reason: str | None = None


def args_hash(args: Raw) -> str:
    try:
        canonical = _encode_sorted(_decode(args))
    except (msgspec.ValidationError, RecursionError):
        # Thousands of digits, or hundreds of levels: such args are hashed with their keys as they came.
        canonical = compact(args)
    return hashlib.sha256(canonical).hexdigest()
