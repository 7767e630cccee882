"""What is recorded of a call: its audit line, and the running totals that become metrics."""

import hashlib
from bisect import bisect_left
from collections import Counter
from typing import get_args

import msgspec
from attrs import Factory, define
from msgspec import Raw, Struct

from appduct.protocol.contract import Outcome
from appduct.protocol.jsontext import compact

DURATION_BOUNDS = (0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, 600.0)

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
    # Whose process the app is.
    app_user: str | None = None
    app_pid: int | None = None


def args_hash(args: Raw) -> str:
    try:
        canonical = _encode_sorted(_decode(args))
    except (msgspec.ValidationError, RecursionError):
        # Thousands of digits, or hundreds of levels: such args are hashed with their keys as they came.
        canonical = compact(args)
    return hashlib.sha256(canonical).hexdigest()


@define
class Durations:
    # One count for each bound, and one for the rest.
    counts: list[int] = Factory(lambda: [0] * (len(DURATION_BOUNDS) + 1))
    total: float = 0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(DURATION_BOUNDS, seconds)] += 1
        self.total += seconds


@define
class Stats:
    calls: dict[Outcome, Durations] = Factory(lambda: {outcome: Durations() for outcome in get_args(Outcome)})
    closes: Counter[str] = Factory(Counter)
    events_taken: int = 0
