"""The frames of the wire protocol, and the checks that decide how a bad one closes its socket."""

from typing import Annotated, Literal, TypeVar, get_args

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from appduct.protocol.closes import Close, Refusal
from appduct.protocol.contract import LogLevel
from appduct.protocol.descriptors import EventDescriptor, Text, ToolDescriptor
from appduct.protocol.jsontext import ABSENT, NotJson, Reader, explain
from appduct.protocol.limits import (
    MAX_DEVICE_LENGTH,
    MAX_EVENT_NUMBER,
    MAX_EXCERPT_LENGTH,
    MAX_ID_LENGTH,
    MAX_STACK_FRAMES,
    MAX_TEXT_LENGTH,
    MAX_URL_LENGTH,
    PROTOCOL_VERSION,
)
from appduct.protocol.text import check_length

_Part = TypeVar("_Part")

Id = Annotated[str, Meta(min_length=1, max_length=MAX_ID_LENGTH)]
DeviceText = Annotated[str, Meta(max_length=MAX_DEVICE_LENGTH)]
# JSON has one kind of number, so 2.0 is a count too.
EventCount = Annotated[float, Meta(ge=0, le=MAX_EVENT_NUMBER, multiple_of=1)]
FirstNumber = Annotated[float, Meta(ge=1, le=MAX_EVENT_NUMBER, multiple_of=1)]
Version = Annotated[float, Meta(ge=PROTOCOL_VERSION, le=PROTOCOL_VERSION)]
ToolErrorType = Literal[
    "tool_not_found",
    "tool_input_validation_error",
    "tool_output_validation_error",
    "tool_execution_error",
    "tool_serialization_error",
    "tool_timeout",
    "tool_cancelled",
]


class Frame(Struct, tag_field="type", omit_defaults=True, gc=False):
    session_id: Id


class SessionHello(Frame, tag="session_hello"):
    nonce: Id

    def __post_init__(self) -> None:
        check_length("nonce", self.nonce, MAX_ID_LENGTH)


class SessionProof(Frame, tag="session_proof"):
    proofs: list[str]


class Opening(Frame, kw_only=True):
    """What a claim and a resume have in common."""

    run: Id | UnsetType = UNSET
    # The same for each run of one tab.
    instance: Id | UnsetType = UNSET
    posted: EventCount = 0
    logs_posted: EventCount = 0
    continued: bool = False
    keeps_pairing: bool = False

    def __post_init__(self) -> None:
        check_length("session_id", self.session_id, MAX_ID_LENGTH)
        check_length("run", self.run or "", MAX_ID_LENGTH)
        check_length("instance", self.instance or "", MAX_ID_LENGTH)


class SessionClaim(Opening, tag="session_claim"):
    protocol_version: Version
    token: Id
    device_manufacturer: DeviceText | UnsetType = UNSET
    device_model: DeviceText | UnsetType = UNSET
    device_os: DeviceText | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        check_length("token", self.token, MAX_ID_LENGTH)
        for field in ("device_manufacturer", "device_model", "device_os"):
            check_length(field, getattr(self, field) or "", MAX_DEVICE_LENGTH)


class SessionResume(Opening, tag="session_resume"):
    protocol_version: Version
    resume_token: Id

    def __post_init__(self) -> None:
        super().__post_init__()
        check_length("resume_token", self.resume_token, MAX_ID_LENGTH)


class SessionAck(Frame, tag="session_ack"):
    status: Literal["ok"]
    alias: Annotated[str, Meta(max_length=MAX_ID_LENGTH)]
    resume_token: Id
    keepalive_interval_s: int | float
    grace_s: int | float
    event_registry: bool = False
    events_received: Annotated[int, Meta(ge=0, le=MAX_EVENT_NUMBER)] | UnsetType = UNSET
    logs_received: Annotated[int, Meta(ge=0, le=MAX_EVENT_NUMBER)] | UnsetType = UNSET
    # In place of the one that the app sent, which another tab has.
    instance: Id | UnsetType = UNSET


class RunCheck(Frame, tag="run_check"):
    pass


class RunAlive(Frame, tag="run_alive"):
    pass


class ReceiptRequest(Frame, tag="receipt_request"):
    pass


class Receipt(Frame, tag="receipt"):
    pass


class AppClosing(Frame, tag="app_closing"):
    running: list[Id]


class ToolSnapshot(Frame, tag="tool_registry_snapshot"):
    tools: list[ToolDescriptor]


class EventSnapshot(Frame, tag="event_registry_snapshot"):
    events: list[EventDescriptor]


class Delta(Frame):
    """Of `name` and the descriptor, the one that the operation does not use is an unknown field."""

    operation: Literal["upsert", "remove"]
    name: Raw = ABSENT


class ToolDelta(Delta, tag="tool_registry_delta"):
    tool: Raw = ABSENT

    def change(self) -> ToolDescriptor | str:
        """The descriptor to upsert, or the name to remove."""
        return _read_part(self.tool, ToolDescriptor) if self.operation == "upsert" else _removed_name(self)


class EventDelta(Delta, tag="event_registry_delta"):
    event: Raw = ABSENT

    def change(self) -> EventDescriptor | str:
        return _read_part(self.event, EventDescriptor) if self.operation == "upsert" else _removed_name(self)


class ToolCall(Frame, tag="tool_call"):
    id: Id
    name: str
    args: Raw


class ToolCancel(Frame, tag="tool_cancel"):
    id: Id
    reason: str


class CallReply(Frame):
    id: Id

    def __post_init__(self) -> None:
        check_length("id", self.id, MAX_ID_LENGTH)


class ToolResult(CallReply, tag="tool_result"):
    result: Raw
    after: EventCount | UnsetType = UNSET
    logs_after: EventCount | UnsetType = UNSET
    redact: bool = False
    shown_args: tuple[str, ...] = ()


class ErrorBody(Struct, omit_defaults=True, gc=False):
    type: ToolErrorType
    message: Text
    details: Raw = ABSENT

    def __post_init__(self) -> None:
        check_length("message", self.message, MAX_TEXT_LENGTH)


class ToolError(CallReply, tag="tool_error"):
    error: ErrorBody
    after: EventCount | UnsetType = UNSET
    logs_after: EventCount | UnsetType = UNSET
    redact: bool = False
    shown_args: tuple[str, ...] = ()


class ToolProgress(CallReply, tag="tool_call_progress"):
    progress: int | float | UnsetType = UNSET
    message: Text | UnsetType = UNSET

    def __post_init__(self) -> None:
        super().__post_init__()
        check_length("message", self.message or "", MAX_TEXT_LENGTH)


class PostedEvent(Struct, omit_defaults=True, gc=False):
    name: Text
    ts: int | float
    payload: Raw = ABSENT
    payload_error: Text | UnsetType = UNSET


class Event(Frame, tag="event"):
    name: Text
    ts: int | float
    payload: Raw = ABSENT
    payload_error: Text | UnsetType = UNSET

    def __post_init__(self) -> None:
        if self.payload_error or not self.name.isascii():
            _check_texts(self)


class EventBatch(Frame, tag="event_batch"):
    first: FirstNumber
    events: list[PostedEvent]

    def __post_init__(self) -> None:
        for event in self.events:
            if event.payload_error or not event.name.isascii():
                _check_texts(event)


def _check_texts(event: Event | PostedEvent) -> None:
    check_length("name", event.name, MAX_TEXT_LENGTH)
    check_length("payload_error", event.payload_error or "", MAX_TEXT_LENGTH)
    if event.payload_error and event.payload:
        raise ValueError("an event has either `payload` or `payload_error`")


class PostedRequest(Struct, omit_defaults=True, gc=False):
    method: Id
    url: str
    ms: int | float
    status: Annotated[float, Meta(ge=0, le=999, multiple_of=1)] | UnsetType = UNSET
    bytes: EventCount | UnsetType = UNSET
    body: str | UnsetType = UNSET

    def __post_init__(self) -> None:
        check_length("method", self.method, MAX_ID_LENGTH)
        check_length("url", self.url, MAX_URL_LENGTH)
        check_length("body", self.body or "", MAX_EXCERPT_LENGTH)


class PostedLog(Struct, omit_defaults=True, gc=False):
    name: Text
    ts: int | float
    level: LogLevel
    message: str
    stack: Annotated[list[str], Meta(max_length=MAX_STACK_FRAMES)] | UnsetType = UNSET
    count: Annotated[float, Meta(ge=2, le=MAX_EVENT_NUMBER, multiple_of=1)] | UnsetType = UNSET
    request: PostedRequest | UnsetType = UNSET
    # How many events the run had posted when this was logged, 0 included. An SDK writes a log before any
    # later event. With no `after`, the log is placed where it arrives.
    after: EventCount | UnsetType = UNSET
    # A server's own id for the request that it was serving. That request's `request.served` entry comes last.
    serving: Id | UnsetType = UNSET

    def __post_init__(self) -> None:
        check_length("name", self.name, MAX_TEXT_LENGTH)
        check_length("serving", self.serving or "", MAX_ID_LENGTH)
        check_length("message", self.message, MAX_TEXT_LENGTH)
        for frame in self.stack or ():
            check_length("stack", frame, MAX_EXCERPT_LENGTH)


class LogBatch(Frame, tag="log_batch"):
    first: FirstNumber
    logs: list[PostedLog]


OpeningFrame = SessionHello | SessionClaim | SessionResume
RegistryFrame = ToolSnapshot | ToolDelta | EventSnapshot | EventDelta
SessionFrame = (
    RegistryFrame
    | ToolResult
    | ToolError
    | ToolProgress
    | Event
    | EventBatch
    | LogBatch
    | RunAlive
    | ReceiptRequest
    | AppClosing
)
DaemonFrame = SessionAck | SessionProof | RunCheck | Receipt | ToolCall | ToolCancel

_CLOSE_FOR_TYPE = {
    shape.__struct_config__.tag: Close.INVALID_REGISTRY
    if issubclass(shape, RegistryFrame)
    else Close.INVALID_MESSAGE
    for shape in get_args(SessionFrame)
}


class _Envelope(Struct):
    type: Raw = ABSENT
    session_id: Raw = ABSENT


_read_opening = Reader[OpeningFrame](OpeningFrame).read
_read_session = Reader[SessionFrame](SessionFrame).read
_read_envelope = Reader[_Envelope](_Envelope).read


def decode_opening_frame(text: bytes) -> OpeningFrame:
    """An app's first message. Raises Refusal."""
    try:
        return _read_opening(text)
    except (UnicodeDecodeError, NotJson, msgspec.ValidationError) as error:
        _envelope(text)
        raise Refusal(Close.EXPECTED_CLAIM_OR_RESUME, _cause(error)) from None


def decode_session_frame(text: bytes, session_id: str) -> SessionFrame:
    """An app's message after the ack. Raises Refusal, as a delta's `change` does."""
    try:
        frame = _read_session(text)
    except (UnicodeDecodeError, NotJson, msgspec.ValidationError) as error:
        # The decoder stops at the first fault in the text, which need not be the one that ranks first.
        envelope = _envelope(text)
        close = _CLOSE_FOR_TYPE.get(_string(envelope.type))
        if close is None:
            raise Refusal(Close.UNKNOWN_MESSAGE_TYPE) from None
        if _string(envelope.session_id) != session_id:
            raise Refusal(Close.SESSION_MISMATCH) from None
        raise Refusal(close, _cause(error)) from None
    if frame.session_id != session_id:
        raise Refusal(Close.SESSION_MISMATCH)
    return frame


def _envelope(text: bytes) -> _Envelope:
    try:
        return _read_envelope(text)
    except UnicodeDecodeError:
        raise Refusal(Close.INVALID_UTF8) from None
    except (NotJson, msgspec.ValidationError) as error:
        raise Refusal(Close.INVALID_JSON, _cause(error)) from None


def _string(raw: Raw) -> str | None:
    try:
        return msgspec.json.decode(raw, type=str)
    except msgspec.DecodeError:
        return None


def _cause(error: Exception) -> str:
    return explain(error) if isinstance(error, msgspec.ValidationError) else str(error)


def _read_part(raw: Raw, shape: type[_Part]) -> _Part:
    try:
        return msgspec.json.decode(raw or b"null", type=shape)
    except msgspec.ValidationError as error:
        raise Refusal(Close.INVALID_REGISTRY, explain(error)) from None


def _removed_name(delta: Delta) -> str:
    name = _string(delta.name)
    try:
        if not name:
            raise ValueError("`name` must be a string that is not empty")
        check_length("name", name, MAX_TEXT_LENGTH)
    except ValueError as error:
        raise Refusal(Close.INVALID_REGISTRY, str(error)) from None
    return name
