"""The lines of the control socket, as a caller writes and reads them."""

import io
import json
from collections.abc import Callable, Iterable

from appduct.control.rawjson import decode, encode, encode_object, members
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_REQUEST_BYTES

Params = dict[str, object]
# Called with a notice's kind, `progress`, `waiting` or `hint`, and its encoded data.
OnNotice = Callable[[str, bytes], None]

# The daemon writes members in a fixed order, so a long result is sliced out and never scanned.
_REPLY = b'{"jsonrpc":"2.0","id":'
_NOTICE = b'{"jsonrpc":"2.0","method":"notice","params":{"request":'
_EVENT = b'{"jsonrpc":"2.0","method":"event","params":'


class RemoteError(AppductError):
    """A failure that the daemon reported. `details_json` keeps the details as they were written."""

    def __init__(self, type: str, message: str, details_json: bytes | None = None) -> None:
        super().__init__(type, message, decode(details_json or b"null"))
        self.args = (type, message, details_json)
        self.details_json = details_json


def encoded_details(error: AppductError) -> bytes | None:
    if isinstance(error, RemoteError):
        return error.details_json
    return None if error.details is None else encode(error.details)


class NoDaemon(AppductError):
    """Nothing answers on the socket, so the request was not sent."""


class StaleConnection(NoDaemon):
    """The daemon had closed this connection, so the request was not sent and may go on another."""


class ConnectionLost(AppductError):
    """The daemon went away after the request was sent."""


def stale_connection() -> StaleConnection:
    return StaleConnection("connection_error", "The daemon closed the connection.")


def connection_lost() -> ConnectionLost:
    return ConnectionLost("connection_error", "The daemon closed the connection before it answered.")


def request_line(request_id: int, method: str, params: Params | None) -> bytes:
    try:
        body = encode_object(params or {})
    except (TypeError, ValueError) as error:
        raise AppductError("invalid_request", f"An argument cannot be sent as JSON: {error}.") from None
    # Valid JSON has line breaks only between its tokens, where a space means the same.
    body = body.replace(b"\n", b" ")
    line = b'%b%d,"method":"%b","params":%b}\n' % (_REPLY, request_id, method.encode(), body)
    if len(line) > MAX_REQUEST_BYTES:
        raise AppductError(
            "invalid_request", f"The request is {len(line)} bytes, over the limit of {MAX_REQUEST_BYTES}."
        )
    return line


def cancel_line(request_id: int) -> bytes:
    return b'{"jsonrpc":"2.0","method":"request.cancel","params":{"id":%d}}\n' % request_id


def read_line(line: bytes) -> tuple[int | None, str, bytes]:
    """A line's request id, its kind (`result`, `error`, `event` or a notice's) and its body."""
    request_id, kind, start, end = _outline(line)
    return request_id, kind, line[start:end]


def read_long_line(head: bytes, rest: Iterable[bytes]) -> tuple[int | None, str, bytes]:
    """`read_line` for a line that comes in pieces. It holds the body once, and a join twice."""
    request_id, kind, start, end = _outline(head)
    body = io.BytesIO()
    body.write(head[start:])
    body.writelines(rest)
    body.truncate(body.tell() + end)
    return request_id, kind, body.getvalue()


def _outline(line: bytes) -> tuple[int | None, str, int, int]:
    """The request id, the kind, and the bounds of the body, all known from the line's start."""
    if line.startswith(_EVENT):
        return None, "event", len(_EVENT), -2
    start, end = (len(_REPLY), -2) if line.startswith(_REPLY) else (len(_NOTICE), -3)
    comma = line.index(b",", start)
    colon = line.index(b":", comma)
    request_id = line[start:comma]
    kind = line[comma + 2 : colon - 1].decode()
    return int(request_id) if request_id.isdigit() else None, kind, colon + 1, end


def remote_error(body: bytes) -> RemoteError:
    error = members(body)
    data = members(error["data"])
    return RemoteError(json.loads(data["type"]), json.loads(error["message"]), data.get("details"))
