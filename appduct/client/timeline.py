"""A timeline's page and entries, as the client returns them. `kind` tells the entries apart."""

from typing import Any, ClassVar, Literal

from attrs import fields, frozen
from msgspec import Raw

from appduct.control.rawjson import decode
from appduct.protocol import contract
from appduct.protocol.contract import CallerKind, Digest, LoggedRequest, LogLevel, Outcome, StreamName


@frozen
class _Entry:
    alias: str
    session_id: str
    run: int
    ts: float


@frozen
class TimelineError:
    type: str
    message: str
    details: Any
    details_bytes: int | None
    details_preview: str | None


@frozen
class TimelineCall(_Entry):
    """`outcome` is None while it runs. A value over `payload_max_bytes` is None, and has a preview."""

    kind: ClassVar[Literal["call"]] = "call"
    seq: int
    call_id: str
    name: str
    caller: CallerKind
    duration_ms: int
    outcome: Outcome | None
    args: Any
    result: Any
    error: TimelineError | None
    problems: Digest | None
    wait_for: str | None
    truncated: bool
    args_bytes: int | None
    args_preview: str | None
    result_bytes: int | None
    result_preview: str | None


@frozen
class TimelineEvent(_Entry):
    """`payload` is also None when the event is `truncated`, or has a `payload_error`."""

    kind: ClassVar[Literal["event"]] = "event"
    seq: int
    name: str
    payload: Any
    received_at: int
    truncated: bool
    payload_bytes: int | None
    payload_preview: str | None
    payload_error: str | None


@frozen
class TimelineLog(_Entry):
    kind: ClassVar[Literal["log"]] = "log"
    seq: int
    name: str
    level: LogLevel
    message: str
    stack: list[str] | None
    count: int | None
    request: LoggedRequest | None


@frozen
class TimelineRelaunch(_Entry):
    kind: ClassVar[Literal["relaunch"]] = "relaunch"
    after: dict[StreamName, int]


@frozen
class TimelineGap(_Entry):
    """Entries of the kinds in `of` are missing here, or may be."""

    kind: ClassVar[Literal["gap"]] = "gap"
    reason: Literal["dropped", "interrupted", "session_gone"]
    of: list[StreamName]
    message: str
    dropped: int | None
    after: dict[StreamName, int] | None


TimelineEntry = TimelineCall | TimelineEvent | TimelineLog | TimelineRelaunch | TimelineGap


@frozen
class TimelinePage:
    """Entries, oldest first. Read on with `cursor` and the same filters while `remaining` is above 0."""

    entries: tuple[TimelineEntry, ...]
    cursor: str
    dropped: int
    remaining: int
    omitted: int
    ended: bool


_PUBLIC_CLASSES: dict[type, Any] = {
    contract.CallEntry: TimelineCall,
    contract.CallError: TimelineError,
    contract.EventEntry: TimelineEvent,
    contract.LoggedEntry: TimelineLog,
    contract.RelaunchEntry: TimelineRelaunch,
    contract.GapEntry: TimelineGap,
}


def to_timeline(page: contract.TimelinePage) -> TimelinePage:
    return TimelinePage(
        entries=tuple(map(_public, page.entries)),
        cursor=page.cursor,
        dropped=page.dropped,
        remaining=page.remaining,
        omitted=page.omitted or 0,
        ended=page.ended,
    )


def _public(value: object) -> Any:
    """JSON is decoded, and a Struct with a public class gives that class its members of the same names."""
    if isinstance(value, Raw):
        return decode(value)
    if public := _PUBLIC_CLASSES.get(type(value)):
        return public(*[_public(getattr(value, field.name)) for field in fields(public)])
    return value
