"""The connections of callers."""

import socket
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.protocol import Factory, Protocol, connectionDone
from twisted.logger import Logger
from twisted.python.failure import Failure

from appduct.core.calls import Calls
from appduct.daemon.caller import Caller, Exchange, Handler
from appduct.daemon.flow_control import FlowControl, LongMessage, Outgoing
from appduct.daemon.socket_limits import MOST_EXTRA_CALLERS
from appduct.protocol.contract import DAEMON_HELLO, DAEMON_SHUTDOWN, DAEMON_STATUS
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_REQUEST_BYTES, MAX_UNSENT_BYTES
from appduct.system.serving import shares_loopback, user_at

# With this much unsent, a caller's further requests wait until it has read its replies.
_MAX_UNSENT_TO_CALLER = 1024 * 1024
_NEED_NO_ROOM = {DAEMON_HELLO.name, DAEMON_STATUS.name, DAEMON_SHUTDOWN.name}
_FULL = (
    "The daemon has {} callers, which is its limit on this system. "
    "End a command, an MCP server or a client that you do not need."
)

_log = Logger(namespace="appduct")


class ControlConnection(Protocol):
    flow: FlowControl

    def __init__(self, callers: "Callers") -> None:
        self._callers = callers
        self._caller = Caller(callers.methods_for(self), callers.calls.sessions.feed, self)
        # None stands for a line that was too long.
        self._lines: deque[bytes | None] = deque()
        self._partial = bytearray()
        self._is_skipping = False
        self._notified_bytes = 0

    def connectionMade(self) -> None:
        self._callers.open.add(self)
        # Most replies then leave in one write. macOS refuses any option once the peer has gone.
        with suppress(OSError):
            handle = self.flow.transport.getHandle()
            handle.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _MAX_UNSENT_TO_CALLER)

    def dataReceived(self, data: bytes) -> None:
        *lines, rest = data.split(b"\n")
        if lines and (self._partial or self._is_skipping):
            self._extend_partial(lines.pop(0))
            if not self._is_skipping:
                self._lines.append(bytes(self._partial))
            self._partial.clear()
            self._is_skipping = False
        self._lines.extend(lines)
        if rest:
            self._extend_partial(rest)

    def step(self) -> bool:
        if self.flow.disconnecting:
            self._lines.clear()
        if self._lines:
            line = self._lines.popleft()
            if line is None:
                self._caller.refuse_long_line()
            else:
                self._caller.take_line(line)
        return bool(self._lines)

    def user(self) -> str | None:
        return user_at(self.flow.transport.getHandle())

    def shares_loopback(self) -> bool:
        return shares_loopback(self.flow.transport.getHandle())

    def send_reply(self, line: bytes | LongMessage) -> None:
        self.flow.send(line)

    def send_notification(self, lines: bytes) -> None:
        # A long reply ahead of the notifications does not count against them.
        flow = self.flow
        if self._notified_bytes > flow.unsent_bytes:
            self._notified_bytes = flow.unsent_bytes
        self._notified_bytes += len(lines)
        if self._notified_bytes <= MAX_UNSENT_BYTES:
            flow.send(lines)
        elif not flow.disconnecting:
            _log.warn("Disconnecting a subscriber that is {limit} bytes behind", limit=MAX_UNSENT_BYTES)
            flow.abortConnection()

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self._caller.hang_up()
        del self._caller
        self._callers.forget(self)

    def _extend_partial(self, piece: bytes) -> None:
        if not self._is_skipping:
            self._partial += piece
            if len(self._partial) > MAX_REQUEST_BYTES:
                self._partial.clear()
                self._is_skipping = True
                self._lines.append(None)


class Callers(Service, Factory):
    """The open connections, which outlast the listener so that callers hear the apps' last words."""

    noisy = False

    def __init__(self, methods: Mapping[str, Handler], calls: Calls, outgoing: Outgoing, most: float) -> None:
        self._methods, self.calls, self._outgoing, self._most = methods, calls, outgoing, most
        self.open: set[ControlConnection] = set()
        # Those that came when there was no room, the oldest first.
        self._extra: list[ControlConnection] = []
        self._all_closed: Deferred[None] | None = None

    def buildProtocol(self, addr: Any) -> FlowControl:
        connection = ControlConnection(self)
        connection.flow = FlowControl(self._outgoing, connection, connection, _MAX_UNSENT_TO_CALLER)
        return connection.flow

    def methods_for(self, connection: ControlConnection) -> Mapping[str, Handler]:
        """Beyond the limit, a caller can only look at the daemon or stop it, until there is room."""
        if self._has_room():
            return self._methods
        if len(self._extra) >= MOST_EXTRA_CALLERS:
            self._turn_out(self._extra[0])
        self._extra.append(connection)

        def if_there_is_room(method: Handler, params: object, exchange: Exchange) -> object:
            if connection in self._extra:
                if not self._has_room():
                    raise AppductError("connection_error", _FULL.format(self._most))
                self._extra.remove(connection)
            return method.handle(params, exchange)

        return {
            name: method
            if name in _NEED_NO_ROOM
            else method._replace(handle=partial(if_there_is_room, method))
            for name, method in self._methods.items()
        }

    def _has_room(self) -> bool:
        return len(self.open) - len(self._extra) < self._most

    def _turn_out(self, connection: ControlConnection) -> None:
        self.forget(connection)
        connection.flow.abortConnection()

    def forget(self, connection: ControlConnection) -> None:
        if connection in self._extra:
            self._extra.remove(connection)
        self.open.discard(connection)
        if self._all_closed and not self.open:
            self._all_closed.callback(None)

    def stopService(self) -> Deferred[None] | None:
        super().stopService()  # type: ignore[no-untyped-call]
        self.calls.stop()
        if self.open:
            self._all_closed = Deferred()
            for connection in list(self.open):
                connection.flow.loseConnection()
        return self._all_closed
