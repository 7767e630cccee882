"""JSON-RPC for one caller: lines in, replies and notifications out. It knows nothing of sockets."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.json import encode
from twisted.logger import Logger

from appduct.core.feed import Feed, Subscription
from appduct.core.interfaces import Pending
from appduct.core.pages import LongPage
from appduct.daemon.flow_control import LongMessage
from appduct.protocol.contract import Failure, FailureData, Message, Notice, Request, RequestId
from appduct.protocol.errors import AppductError
from appduct.protocol.jsontext import ABSENT, NotJson, Reader, explain, json_line, one_line
from appduct.protocol.limits import MAX_REQUEST_BYTES
from appduct.protocol.text import quoted

_FAILED, _BAD_JSON, _BAD_REQUEST, _UNKNOWN_METHOD = -32000, -32700, -32600, -32601

_log = Logger(namespace="appduct")


class Output(Protocol):
    def user(self) -> str | None:
        """Whose process is at the other end."""

    def shares_loopback(self) -> bool:
        """False for a process in another network namespace, such as a container's."""

    def send_reply(self, line: bytes | LongMessage) -> None: ...

    def send_notification(self, lines: bytes) -> None: ...


class Handler(NamedTuple):
    decode_params: Callable[[Raw], Any]
    # Returns the reply, or something that will answer through the exchange.
    handle: Callable[[Any, "Exchange"], object]


class _JustId(Struct):
    id: RequestId = None


_read_request = Reader[Request](Request).read
_read_json = Reader[Raw](Raw).read


class Exchange:
    """One request, and the way to answer it. A notification gets no answer."""

    __slots__ = ("caller", "is_answered", "is_notification", "request_id")

    def __init__(self, caller: "Caller", request_id: RequestId | UnsetType) -> None:
        self.caller = caller
        self.is_notification = request_id is UNSET
        self.request_id: RequestId = None if request_id is UNSET else request_id
        self.is_answered = False

    def succeed(self, result: object) -> None:
        if isinstance(result, LongPage):
            self._answer(LongMessage(self._pieces(result), result.about_bytes))
        else:
            self._answer(json_line(Message("2.0", self.request_id, result)))

    def fail(self, error: AppductError, code: int = _FAILED) -> None:
        details = ABSENT if error.details is None else Raw(encode(error.details))
        data = FailureData(error.type, details, error.problems)
        self._answer(json_line(Message("2.0", self.request_id, error=Failure(code, error.message, data))))

    def notify(self, notice: Notice) -> None:
        if not self.is_notification:
            line = json_line(Message("2.0", method="notice", params=Raw(encode(notice))))
            self.caller.output.send_notification(line)

    def _answer(self, line: bytes | LongMessage) -> None:
        self.is_answered = True
        self.caller.forget(self)
        if not self.is_notification:
            self.caller.output.send_reply(line)

    def _pieces(self, long: LongPage) -> Iterator[bytes]:
        # JSON never holds a NUL, so one can stand in for the events.
        page = msgspec.structs.replace(long.page, events=[Raw(b"\0")])
        before, _, after = json_line(Message("2.0", self.request_id, page)).partition(b"\0")
        for part in long.parts:
            yield before
            yield one_line(encode(part))[1:-1]
            before = b","
        yield after


class Caller:
    def __init__(self, methods: Mapping[str, Handler], feed: Feed, output: Output) -> None:
        self._methods, self._feed, self.output = methods, feed, output
        # A caller may give several requests one id.
        self.pending: dict[RequestId, dict[Exchange, Pending]] = {}
        self._subscription: Subscription | None = None

    def take_line(self, line: bytes) -> None:
        try:
            request = _read_request(line)
        except (UnicodeDecodeError, NotJson) as error:
            if line.strip():
                self._refuse_as_not_json(error)
            return
        except msgspec.ValidationError as error:
            self._refuse_as_not_a_request(line, error)
            return
        exchange = Exchange(self, request.id)
        method = self._methods.get(request.method)
        if method is None:
            exchange.fail(_invalid(f"There is no method {quoted(request.method)}."), _UNKNOWN_METHOD)
            return
        try:
            outcome = method.handle(method.decode_params(request.params), exchange)
        except msgspec.ValidationError as error:
            exchange.fail(_invalid(f"Invalid params: {explain(error)}"))
        except AppductError as error:
            exchange.fail(error)
        except Exception:
            _log.failure("{method} failed", method=request.method)
            exchange.fail(AppductError("internal_error", "The daemon failed. Its log has the cause."))
        else:
            if not isinstance(outcome, Pending):
                exchange.succeed(outcome)
            elif not exchange.is_answered:
                self.pending.setdefault(exchange.request_id, {})[exchange] = outcome

    def forget(self, exchange: Exchange) -> None:
        if (namesakes := self.pending.get(exchange.request_id)) is not None:
            namesakes.pop(exchange, None)
            if not namesakes:
                del self.pending[exchange.request_id]

    def refuse_long_line(self) -> None:
        error = _invalid(f"The request is over the limit of {MAX_REQUEST_BYTES} bytes.")
        Exchange(self, None).fail(error, _BAD_REQUEST)

    def cancel(self, request_id: RequestId, reason: str = "client_cancelled") -> bool:
        found = list(self.pending.get(request_id, {}).values())
        for pending in found:
            pending.cancel(reason)
        return bool(found)

    def subscribe(self, subscription: Subscription | None) -> None:
        if self._subscription:
            self._feed.unsubscribe(self._subscription)
        self._subscription = subscription
        if subscription:
            self._feed.subscribe(subscription)

    def hang_up(self) -> None:
        self.subscribe(None)
        for request_id in list(self.pending):
            self.cancel(request_id, "connection_closed")

    def _refuse_as_not_json(self, cause: Exception) -> None:
        Exchange(self, None).fail(_invalid(f"The request is not readable JSON: {cause}"), _BAD_JSON)

    def _refuse_as_not_a_request(self, line: bytes, error: msgspec.ValidationError) -> None:
        try:
            text = _read_json(line)
        except (NotJson, msgspec.ValidationError) as cause:
            self._refuse_as_not_json(cause)
            return
        try:
            request_id = msgspec.json.decode(text, type=_JustId).id
        except msgspec.ValidationError:
            request_id = None
        Exchange(self, request_id).fail(
            _invalid(f"Not a JSON-RPC 2.0 request: {explain(error)}"), _BAD_REQUEST
        )


def _invalid(message: str) -> AppductError:
    return AppductError("invalid_request", message)
