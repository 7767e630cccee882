"""Turns the daemon's encoded replies into the public result types."""

import gc
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from appduct.client.results import (
    CallOutcome,
    DeclaredEvent,
    Event,
    EventPage,
    Schema,
    Session,
    Tool,
    TruncatedEvent,
    TruncatedWaitedEvent,
    WaitedEvent,
)
from appduct.control import rawjson

T = TypeVar("T")

_LARGE_BYTES = 256 * 1024


class _Reader(Generic[T]):
    def __init__(self, shape: type[T]) -> None:
        self._shape = shape
        self._decoder = msgspec.json.Decoder(shape)

    def __call__(self, reply: bytes) -> T:
        if len(reply) < _LARGE_BYTES or not gc.isenabled():
            return self._decode(reply)
        # Decoding makes no garbage, yet the collector would walk its objects again and again as they grow.
        gc.disable()
        try:
            return self._decode(reply)
        finally:
            gc.enable()

    def _decode(self, reply: bytes) -> T:
        try:
            return self._decoder.decode(reply)
        except (msgspec.DecodeError, RecursionError):
            # One value that msgspec refuses, such as 1e999, must not hide the rest of the reply.
            return msgspec.convert(rawjson.decode(reply), self._shape)


# These three list their fields in the order of the public types.
class _Session(Struct, rename="camel", kw_only=True):
    session_id: str
    alias: str
    state: str
    device: dict[str, Any]
    created_at: str
    claimed_at: str
    suspended_at: str | None = None
    suspend_reason: str | None = None
    tool_count: int
    latest_seq: int


class _Tool(Struct, gc=False):
    name: str
    description: str
    input_schema: Schema | None = None
    output_schema: Schema | None = None
    annotations: dict[str, bool] = {}
    timeout_ms: int | None = None
    group: str | None = None
    policy: str = "allow"


class _Declared(Struct, gc=False):
    name: str
    description: str
    payload_schema: Schema | None = None


class _Tools(Struct):
    tools: list[_Tool]


class _Declarations(Struct):
    events: list[_Declared]


class _Data(Struct, rename="camel", gc=False):
    name: str
    ts: int | float
    payload: Any = None
    truncated: bool = False
    payload_preview: str = ""
    payload_bytes: int = 0


class _Event(Struct, rename="camel", gc=False):
    session_id: str
    alias: str
    seq: int
    data: _Data


class _Page(Struct, rename="camel"):
    events: list[_Event]
    cursor: int
    dropped: int
    remaining: int
    interrupted_after: int | None = None


class _Called(Struct):
    result: Any = None


class _Waited(_Called, rename="camel", kw_only=True):
    event: _Event
    dropped: int
    interrupted_after: int | None = None


_read_session = _Reader(_Session)
_read_sessions = _Reader(list[_Session])
_read_tool = _Reader(_Tool)
_read_tools = _Reader(_Tools)
_read_declarations = _Reader(_Declarations)
_read_page = _Reader(_Page)
_read_called = _Reader(_Called)
_read_waited = _Reader(_Waited)


def session(reply: bytes) -> Session:
    return Session(*astuple(_read_session(reply)))


def sessions(reply: bytes) -> list[Session]:
    return [Session(*astuple(entry)) for entry in _read_sessions(reply)]


def tool(reply: bytes) -> Tool:
    return Tool(*astuple(_read_tool(reply)))


def tools(reply: bytes) -> list[Tool]:
    return [Tool(*astuple(entry)) for entry in _read_tools(reply).tools]


def declared_events(reply: bytes) -> list[DeclaredEvent]:
    return [DeclaredEvent(*astuple(entry)) for entry in _read_declarations(reply).events]


def result(reply: bytes) -> Any:
    return _read_called(reply).result


def page(reply: bytes) -> EventPage[Event | TruncatedEvent]:
    found = _read_page(reply)
    events = tuple([_flatten(event, Event, TruncatedEvent) for event in found.events])
    return EventPage(events, found.cursor, found.dropped, found.remaining, found.interrupted_after)


def outcome(reply: bytes) -> CallOutcome[WaitedEvent | TruncatedWaitedEvent]:
    """The reply to a wait, whether or not a call came before it."""
    found = _read_waited(reply)
    event = _flatten(found.event, WaitedEvent, TruncatedWaitedEvent, found.dropped, found.interrupted_after)
    return CallOutcome(found.result, event)


def _flatten(event: _Event, whole: Any, truncated: Any, *gap: int | None) -> Any:
    data = event.data
    head = data.name, event.seq, data.ts, event.session_id, event.alias
    if data.truncated:
        return truncated(*head, data.payload_preview, data.payload_bytes, *gap)
    return whole(*head, data.payload, *gap)
