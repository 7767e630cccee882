"""What the client returns and raises, and how each is made from the daemon's reply."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, Literal, NoReturn, TypeVar

from attrs import fields, frozen
from msgspec import to_builtins

from appduct.control.events import FlatEvent, flatten
from appduct.control.logs import digest_lines
from appduct.control.rawjson import decode
from appduct.protocol import contract
from appduct.protocol.descriptors import EventDescriptor
from appduct.protocol.errors import AppductError, error_class
from appduct.protocol.limits import MAX_STACK_FRAMES
from appduct.protocol.text import printable

_MOST_CAUSES = 5

E = TypeVar("E", covariant=True)
Schema = dict[str, Any]


@frozen
class Session:
    """One app's pairing with the daemon. Times are ISO 8601, and `run` counts the app's launches."""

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
    run: int = 1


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
    payload_error: ClassVar[str | None] = None
    payload: Any


@frozen
class TruncatedEvent(_Posted):
    """An event whose payload, of `payload_bytes` as JSON, is over `payload_max_bytes`."""

    truncated: ClassVar[Literal[True]] = True
    payload_error: ClassVar[None] = None
    payload_preview: str
    payload_bytes: int


@frozen
class WaitedEvent(Event):
    """An event that was waited for. If there was a gap before it, an earlier match may have been lost."""

    dropped: int
    interrupted_after: int | None
    relaunched_after: int | None = None


@frozen
class TruncatedWaitedEvent(TruncatedEvent):
    dropped: int
    interrupted_after: int | None
    relaunched_after: int | None = None


@frozen
class EventWithoutPayload(_Posted):
    """Stands where an `Event` would, when the app could not send the payload."""

    truncated: ClassVar[Literal[False]] = False
    payload_error: str

    @property
    def payload(self) -> NoReturn:
        raise AppductError("payload_error", self.payload_error)


@frozen
class WaitedEventWithoutPayload(EventWithoutPayload):
    dropped: int
    interrupted_after: int | None
    relaunched_after: int | None


@frozen
class EventPage(Generic[E]):
    """Events, oldest first. Read on with `since=cursor` while `remaining` is above 0.

    `dropped` events left the daemon's buffer unread. After the seq `interrupted_after` the app's socket
    was lost, perhaps with events in it. After `relaunched_after` the app was launched again. `omitted` of
    the `last` events did not fit in `max_bytes`.
    """

    events: tuple[E, ...]
    cursor: int
    dropped: int
    remaining: int
    interrupted_after: int | None
    relaunched_after: int | None = None
    omitted: int = 0


@frozen
class CallOutcome(Generic[E]):
    """A call's result, the event that followed it, and any problems that the app logged meanwhile."""

    result: Any
    event: E
    problems: contract.Digest | None = None


def to_session(entry: contract.SessionEntry) -> Session:
    return Session(*(getattr(entry, field.name) for field in fields(Session)))


def to_tool(tool: contract.ListedTool) -> Tool:
    schemas = decode(tool.input_schema), decode(tool.output_schema)
    annotations = to_builtins(tool.annotations) if tool.annotations else {}
    return Tool(tool.name, tool.description, *schemas, annotations, tool.timeout_ms, tool.group, tool.policy)


def to_declared(event: EventDescriptor) -> DeclaredEvent:
    return DeclaredEvent(event.name, event.description, decode(event.payload_schema))


def to_page(page: contract.EventPage) -> EventPage[Event | TruncatedEvent]:
    events = tuple(
        [_to_event(flatten(event), Event, TruncatedEvent, EventWithoutPayload) for event in page.events]
    )
    return EventPage(
        events,
        page.cursor,
        page.dropped,
        page.remaining,
        page.interrupted_after,
        page.relaunched_after,
        page.omitted or 0,
    )


def to_waited(flat: FlatEvent) -> WaitedEvent | TruncatedWaitedEvent:
    gaps = flat.dropped, flat.interrupted_after, flat.relaunched_after
    event: WaitedEvent = _to_event(flat, WaitedEvent, TruncatedWaitedEvent, WaitedEventWithoutPayload, *gaps)
    return event


def _to_event(flat: FlatEvent, whole: Any, truncated: Any, without_payload: Any, *gaps: int | None) -> Any:
    head = flat.name, flat.seq, flat.ts, flat.session_id, flat.alias
    if flat.payload_error:
        return without_payload(*head, flat.payload_error, *gaps)
    if flat.truncated:
        return truncated(*head, flat.payload_preview, flat.payload_bytes, *gaps)
    return whole(*head, decode(flat.payload), *gaps)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raises a failure as its public class, and keeps the transport's frames out of a test's report."""
    __tracebackhide__ = True
    try:
        yield
    except AppductError as error:
        public = error_class(error.type)(error.type, error.message, error.details)
        if error.problems:
            public.problems = error.problems
            public.add_note("\n".join(digest_lines(error.problems)))
        if frames := _frame_lines(error.details):
            public.add_note("\n".join(map(printable, ["In the app:", *frames])))
        raise public from None


def _frame_lines(details: object) -> list[str]:
    """Where a handler's exception came from, and then each of its causes. An app may send any details."""
    lines: list[str] = []
    for depth in range(_MOST_CAUSES + 1):
        if not isinstance(details, dict):
            break
        if depth:
            lines.append(f"  caused by {details.get('name', 'an error')}: {details.get('message', '')}")
        if isinstance(stack := details.get("stack"), list):
            lines += [f"    at {frame}" for frame in stack[:MAX_STACK_FRAMES]]
        details = details.get("cause")
    return lines
