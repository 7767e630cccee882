"""What the client returns."""

from typing import Any, ClassVar, Generic, Literal, TypeVar

from attrs import frozen

E = TypeVar("E", covariant=True)
Schema = dict[str, Any]


@frozen
class Session:
    """One app's pairing with the daemon. Times are ISO 8601."""

    session_id: str
    alias: str
    state: Literal["active", "suspended"]
    device: dict[str, str]
    created_at: str
    claimed_at: str
    suspended_at: str | None
    suspend_reason: str | None
    tool_count: int
    latest_seq: int


@frozen
class Tool:
    name: str
    description: str
    input_schema: Schema | None
    output_schema: Schema | None
    annotations: dict[str, bool]
    timeout_ms: int | None
    group: str | None
    policy: Literal["allow", "prompt", "deny"]


@frozen
class DeclaredEvent:
    name: str
    description: str
    payload_schema: Schema | None


@frozen
class _Posted:
    name: str
    seq: int
    ts: float
    session_id: str
    alias: str


@frozen
class Event(_Posted):
    """An event with its whole payload, which is None if the app gave none. `ts` is the app's Unix ms."""

    truncated: ClassVar[Literal[False]] = False
    payload: Any


@frozen
class TruncatedEvent(_Posted):
    """An event whose payload, of `payload_bytes` as JSON, is over `payload_max_bytes`."""

    truncated: ClassVar[Literal[True]] = True
    payload_preview: str
    payload_bytes: int


@frozen
class WaitedEvent(Event):
    """An event that was waited for. If either field shows a gap, an earlier match may have been lost."""

    dropped: int
    interrupted_after: int | None


@frozen
class TruncatedWaitedEvent(TruncatedEvent):
    dropped: int
    interrupted_after: int | None


@frozen
class EventPage(Generic[E]):
    """Events, oldest first. Read on with `since=cursor` while `remaining` is above 0.

    `dropped` events left the daemon's buffer unread. After the seq `interrupted_after` the app's socket
    was lost, perhaps with events in it.
    """

    events: tuple[E, ...]
    cursor: int
    dropped: int
    remaining: int
    interrupted_after: int | None


@frozen
class CallOutcome(Generic[E]):
    """A call's result, and the event that followed it."""

    result: Any
    event: E
