"""One app's socket: its handshake, its time to claim, its keepalive and its close."""

import math
import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, Generic, TypeVar

from attrs import Factory, define
from autobahn.twisted.websocket import WebSocketServerFactory
from autobahn.websocket.types import ConnectionDeny, ConnectionRequest
from twisted.internet.defer import Deferred
from twisted.logger import Logger

from appduct.core.attachment import Attachment
from appduct.core.audit import Stats
from appduct.core.interfaces import stop
from appduct.core.sessions import Sessions
from appduct.daemon.websocket import TextSocket
from appduct.protocol.closes import BACKGROUNDED, Close, Refusal
from appduct.protocol.contract import SuspendReason, Transport
from appduct.protocol.limits import PRE_CLAIM_SECONDS
from appduct.protocol.text import printable

_LOOPBACK_ORIGIN = re.compile(
    r"https?://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?"
    # Where Capacitor, Ionic and Tauri serve an app's own pages.
    r"|(capacitor|ionic|tauri)://localhost|https?://tauri\.localhost"
)
_MOST_UNANSWERED_PINGS = 2
_STALL_SECONDS = 0.25
# A browser closes with 1001 as it leaves a page, and with no code on a bare `close()`.
_LEAVING_CODES = 1000, 1001, None

S = TypeVar("S")

_log = Logger(namespace="appduct")


class UnclaimedSockets(Generic[S]):
    """Bounds the sockets that have not claimed or resumed a session."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._by_address: dict[str, dict[S, None]] = {}
        self._addresses: dict[S, str] = {}

    def __len__(self) -> int:
        return len(self._addresses)

    def enter(self, socket: S, address: str) -> S | None:
        """When full, turns out and returns the oldest socket of the address that holds the most."""
        self._addresses[socket] = address
        self._by_address.setdefault(address, {})[socket] = None
        if len(self) <= self._capacity:
            return None
        crowd = max(self._by_address.values(), key=len)
        oldest = next(iter(crowd))
        self.leave(oldest)
        return oldest

    def leave(self, socket: S) -> None:
        address = self._addresses.pop(socket, None)
        if address is not None:
            del self._by_address[address][socket]
            if not self._by_address[address]:
                del self._by_address[address]


@define
class AppSockets:
    """What the sockets of both listeners share."""

    sessions: Sessions
    stats: Stats
    factory: WebSocketServerFactory
    unclaimed: UnclaimedSockets["AppSocket"]
    when_synced: Callable[[Callable[[], object]], None]
    most_open: float = math.inf
    open: set["AppSocket"] = Factory(set)
    # Set while the daemon stops.
    all_closed: Deferred[None] | None = None


class AppSocket(TextSocket):
    def __init__(self, shared: AppSockets, listener: Transport, address: str) -> None:
        super().__init__(shared.factory)
        self._shared, self._listener, self._address = shared, listener, address
        self._clock = shared.sessions.clock
        self._attachment = Attachment(shared.sessions, shared.stats, self, listener)
        self.unanswered_pings = 0

    def connectionMade(self) -> None:
        super().connectionMade()
        self._await_claim()
        self._shared.open.add(self)
        if turned_out := self._shared.unclaimed.enter(self, self._address):
            turned_out.close_with(Close.TOO_MANY_UNCLAIMED)
            turned_out.dropConnection()

    def onConnect(self, request: ConnectionRequest) -> None:
        if self._is_foreign_page():
            raise ConnectionDeny(ConnectionDeny.FORBIDDEN)

    def onOpen(self) -> None:
        if len(self._shared.open) > (most := self._shared.most_open):
            self.refuse(Close.TOO_MANY_APPS, f"on this system a daemon holds at most {most} sockets of apps")

    def failHandshake(self, reason: str, code: int = 400, responseHeaders: Any = None) -> None:
        # Autobahn turns down an origin that it cannot parse before `onConnect`, with another status.
        super().failHandshake(
            reason, HTTPStatus.FORBIDDEN if self._is_foreign_page() else code, responseHeaders
        )

    @property
    def port(self) -> int:
        return int(self.flow.getHost().port)

    def attached(self) -> None:
        self._shared.unclaimed.leave(self)
        stop(self._timer)
        self._schedule_ping()
        # The ack is queued. Its token must outlast a power cut, unless the app takes a new link each time.
        session = self._attachment.session
        if session and not session.identity.origin.is_named:
            self.flow.hold()
            self._shared.when_synced(self.flow.release)
        _log.info("{who} connected", who=self._name())

    def ping(self) -> None:
        self.unanswered_pings += 1
        self.sendPing()

    def abandon(self) -> None:
        self._is_deaf = True
        self.flow.abortConnection()

    def consumeData(self) -> None:
        super().consumeData()
        self._attachment.settle()

    def take_text(self, text: bytes) -> None:
        try:
            if self._attachment.session is not None or self.state == self.STATE_OPEN:
                self._attachment.take(text)
        except Refusal as refusal:
            self.refuse(refusal.close, refusal.cause)

    def refuse(self, close: Close, cause: str = "") -> None:
        if self.state == self.STATE_OPEN:
            _log.warn(
                "Closing {who} with {code} {reason}{cause}",
                who=self._name(),
                code=close.code,
                reason=close.reason,
                cause=f": {printable(cause[:300])}" if cause else "",
            )
        self.close_with(close)
        self._attachment.lose("connection_lost")

    def sendCloseFrame(
        self, code: int | None = None, reasonUtf8: bytes | None = None, isReply: bool = False
    ) -> None:
        super().sendCloseFrame(code, reasonUtf8, isReply)
        if self.closed_with is None:
            # Autobahn is answering a close, or a breach of the protocol. No call could get through now.
            self._attachment.lose(self._reason_given())

    def onPong(self, payload: bytes) -> None:
        self.unanswered_pings = 0

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        shared = self._shared
        stop(self._timer)
        why = self._why_closed(wasClean)
        shared.stats.closes[why] += 1
        if self._attachment.session is not None:
            _log.info("{who} disconnected: {why}", who=self._name(), why=why)
        self._attachment.lose(
            "daemon_restart" if self.closed_with is Close.DAEMON_SHUTDOWN else "connection_lost"
        )
        # Without the cycle, the socket is freed now and not at some later collection.
        del self._attachment
        shared.unclaimed.leave(self)
        shared.open.discard(self)
        if shared.all_closed and not shared.open:
            shared.all_closed.callback(None)

    def _await_claim(self) -> None:
        due = self._clock.seconds() + PRE_CLAIM_SECONDS
        self._timer = self._clock.callLater(PRE_CLAIM_SECONDS, self._claim_is_late, due)

    def _claim_is_late(self, due: float) -> None:
        if self._clock.seconds() > due + _STALL_SECONDS:
            # The daemon itself was stalled, and the claim may be waiting unread.
            self._await_claim()
        # Plain v2 SDKs give up for good on 1008, so it is only for a peer that has said nothing.
        elif self.state == self.STATE_OPEN and not self.is_inside_message:
            self.refuse(Close.PRE_CLAIM_TIMEOUT)
        else:
            self.flow.abortConnection()

    def _schedule_ping(self) -> None:
        self._timer = self._clock.callLater(
            self._shared.sessions.config.keepalive_interval_seconds, self._keep_alive
        )

    def _keep_alive(self) -> None:
        self.unanswered_pings += 1
        if self.unanswered_pings > _MOST_UNANSWERED_PINGS:
            self.flow.abortConnection()
        else:
            self.sendPing()
            self._schedule_ping()

    def _is_foreign_page(self) -> bool:
        origin = getattr(self, "http_headers", {}).get("origin")
        if self._listener != "web" or origin is None:
            return False
        return (
            not _LOOPBACK_ORIGIN.fullmatch(origin) and origin not in self._shared.sessions.config.web_origins
        )

    def _reason_given(self) -> SuspendReason:
        if (self.remoteCloseCode, self.remoteCloseReason) == BACKGROUNDED:
            return "app_backgrounded"
        return (
            "app_closed"
            if self.remoteCloseCode in _LEAVING_CODES and not self.failedByMe
            else "connection_lost"
        )

    def _why_closed(self, was_clean: bool) -> str:
        """One of a fixed set of words, never the app's own."""
        if self.closed_with:
            return self.closed_with.reason
        if self.failedByMe:
            return "protocol_error"
        if self.unanswered_pings > _MOST_UNANSWERED_PINGS:
            return "keepalive_timeout"
        if was_clean:
            return self._reason_given()
        return "connection_lost" if self._attachment.session else "never_claimed"

    def _name(self) -> str:
        if self._attachment.session is None:
            return f"a socket from {self._address}"
        identity = self._attachment.session.identity
        return f"{identity.alias} ({identity.id}, from {self._address})"
