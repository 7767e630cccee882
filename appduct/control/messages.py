"""The lines of the control socket, as a caller writes and reads them, and the ways in which that fails."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from msgspec import Raw, Struct, ValidationError
from msgspec.json import Decoder, decode, encode

from appduct.control import rawjson
from appduct.protocol import contract
from appduct.protocol.contract import Message, Method, Notice, Params, Request
from appduct.protocol.errors import AppductError, DaemonConnectionError
from appduct.protocol.limits import MAX_REQUEST_BYTES

T = TypeVar("T")
OnNotice = Callable[[Notice], None]

# A daemon that has been quiet for this long is pinged, and then has this long to answer.
QUIET_SECONDS, ANSWER_SECONDS = 3, 10

_MOST_PROGRESS_LAG_SECONDS = 0.05
_decode_lines = Decoder(Message[Raw]).decode_lines


class RemoteError(AppductError):
    """A failure that the daemon reported. `details_json` keeps the details as they were written."""

    def __init__(self, type: str, message: str, details_json: bytes = b"") -> None:
        super().__init__(type, message, rawjson.decode(details_json))
        self.args = (type, message, details_json)
        self.details_json = details_json


class _Unreachable(DaemonConnectionError):
    def __init__(self, message: str) -> None:
        super().__init__("connection_error", message)
        self.args = (message,)


class NoDaemon(_Unreachable):
    """Nothing listens on the socket, so the request was not sent."""


class StaleConnection(NoDaemon):
    """The daemon had closed this connection, so the request was not sent and may go on another."""


class ConnectionLost(_Unreachable):
    """The daemon went away after the request was sent."""


class NoAnswer(_Unreachable):
    """The daemon is there, and answers nothing. It may yet act on a request that was sent."""


class ClientClosed(_Unreachable):
    """The request's own channel was closed."""


LOST = "The daemon closed the connection before it answered."
CLOSED = "This client is closed."
SILENT = "The daemon does not answer. Its process may be stopped or stuck: resume it, or end it."
SANDBOXED = (
    "A sandbox keeps this process from the daemon's socket. An agent can use the MCP server, `appduct mcp`, "
    "which its host runs outside the sandbox. Or allow Unix sockets in the sandbox's settings."
)


def encoded_details(error: AppductError) -> bytes:
    if isinstance(error, RemoteError):
        return error.details_json
    return b"" if error.details is None else rawjson.encode(error.details)


def request_line(request_id: int, method: Method[Any, Any], params: Params | None = None) -> bytes:
    try:
        line = encode(Request("2.0", method.name, request_id, Raw(encode(params or {}))))
    except (TypeError, ValueError) as error:
        raise AppductError("invalid_request", f"An argument cannot be sent as JSON: {error}.") from None
    if len(line) >= MAX_REQUEST_BYTES:
        message = f"The request is {len(line) + 1} bytes, over the limit of {MAX_REQUEST_BYTES}."
        raise AppductError("invalid_request", message)
    # Valid JSON has line breaks only between its tokens, where a space means the same.
    return line.replace(b"\n", b" ") + b"\n"


# Requests count from 1, so nothing waits for an answer under this id.
PING = request_line(0, contract.DAEMON_HELLO)


def cancel_line(request_id: int) -> bytes:
    return request_line(0, contract.REQUEST_CANCEL, contract.CancelRequest(id=request_id))


def read_as(shape: type[T], encoded: bytes | Raw) -> T:
    return rawjson.on_enough_stack(lambda: decode(encoded, type=shape))


def members(value: Struct) -> dict[str, Raw]:
    """The members that the value has as JSON, each still encoded."""
    return read_as(dict[str, Raw], encode(value))


def reply_of(method: Method[Any, T], message: Message[Raw]) -> T:
    if failure := message.error:
        refusal = RemoteError(failure.data.type, failure.message, bytes(failure.data.details))
        refusal.problems = failure.data.problems
        raise refusal
    try:
        return read_as(method.reply, message.result or b"")
    except ValidationError as error:
        advice = "It may be of another version: run `appduct daemon restart`."
        problem = f"The daemon's answer to {method.name} cannot be read: {error}. {advice}"
        raise DaemonConnectionError("connection_error", problem) from None


class Inbox:
    """Takes the bytes of a connection, and gives its messages. They are views, so a long one is held once."""

    def __init__(self) -> None:
        self._partial = bytearray()
        self._messages: deque[Message[Raw] | Notice] = deque()
        self._latest_progress: dict[object, Notice] = {}
        self._fed_at = 0.0

    def feed(self, data: bytes) -> None:
        end = data.rfind(b"\n") + 1
        self._partial += data[:end] if end else data
        if not end:
            return
        lines, self._partial = self._partial, bytearray(data[end:])
        self._latest_progress.clear()
        for message in rawjson.on_enough_stack(lambda: _decode_lines(lines)):
            if message.method == "notice":
                self._messages.append(notice := read_as(Notice, message.params))
                if notice.progress:
                    self._latest_progress[notice.request] = notice
            else:
                self._messages.append(message)
        self._fed_at = time.monotonic()

    def __iter__(self) -> Iterator[Message[Raw] | Notice]:
        """A reader that falls behind, as with a slow `on_progress`, skips to each call's latest progress."""
        while self._messages:
            message = self._messages.popleft()
            if not (
                isinstance(message, Notice)
                and message.progress
                and message is not self._latest_progress[message.request]
                and time.monotonic() > self._fed_at + _MOST_PROGRESS_LAG_SECONDS
            ):
                yield message
