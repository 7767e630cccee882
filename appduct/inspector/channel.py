"""The inspector's one connection to the daemon, on Twisted."""

import socket
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

from msgspec import Raw
from twisted.internet import tcp
from twisted.internet.defer import Deferred, maybeDeferred
from twisted.internet.protocol import Protocol, connectionDone
from twisted.internet.task import LoopingCall, deferLater
from twisted.internet.threads import deferToThread
from twisted.python.failure import Failure

from appduct.control import messages
from appduct.control.channel import Work
from appduct.control.locator import Locator
from appduct.control.messages import ConnectionLost, Inbox, NoDaemon, OnNotice
from appduct.protocol.contract import DaemonEvent, Message, Method, Notice, P, R
from appduct.protocol.errors import AppductError

_RETRY_SECONDS = 0.25


class TwistedChannel:
    """A `Channel` that connects whenever a daemon is there, and never starts one."""

    def __init__(
        self,
        reactor: Any,
        locator: Locator,
        on_connect: Callable[[], Awaitable[None]],
        on_event: Callable[[DaemonEvent], None],
    ) -> None:
        self.locator, self.reactor, self.on_event = locator, reactor, on_event
        self._on_connect = on_connect
        self.connection: _Connection | None = None
        # Why there is no connection.
        self.problem = messages.LOST
        self._retrying = LoopingCall(lambda: Deferred.fromCoroutine(self._connect()))
        self._first_attempt: Deferred[None] = Deferred()

    def open(self) -> Deferred[None]:
        """Fires when it is known whether a daemon is there."""
        self._retrying.start(_RETRY_SECONDS)
        return self._first_attempt

    async def request(
        self,
        method: Method[P, R],
        params: P | None = None,
        on_notice: OnNotice | None = None,
        start: bool = False,
    ) -> R:
        if self.connection is None:
            raise NoDaemon(self.problem)
        return messages.reply_of(method, await self.connection.ask(method, params, on_notice))

    async def sleep(self, seconds: float) -> None:
        await deferLater(self.reactor, seconds)

    def in_background(self, work: Work) -> Callable[[], object]:
        return maybeDeferred(lambda: work(self)).cancel

    def close(self) -> None:
        if self._retrying.running:
            self._retrying.stop()
        if self.connection:
            self.connection.transport.abortConnection()

    async def _connect(self) -> None:
        if self.connection is None:
            try:
                dialled = await deferToThread(self.locator.connect, start=False)
            except AppductError as error:
                self.problem = error.message
            else:
                self._adopt(socket.socket(fileno=dialled.socket.detach()))
                await self._on_connect()
        if not self._first_attempt.called:
            self._first_attempt.callback(None)

    def _adopt(self, connected: socket.socket) -> None:
        """As `adoptStreamConnection` does, which Twisted does not offer on Windows."""
        protocol = _Connection(self)
        transport = tcp.Connection(connected, protocol, self.reactor)
        transport.connected = True
        transport.startReading()
        protocol.makeConnection(transport)  # type: ignore[no-untyped-call]


class _Connection(Protocol):
    transport: Any

    def __init__(self, channel: TwistedChannel) -> None:
        self._channel = channel
        self._pending: dict[object, tuple[Deferred[Message[Raw]], OnNotice | None]] = {}
        self._ids, self._inbox = count(1), Inbox()
        self._quiet_seconds = 0
        self._watch = LoopingCall(self._watch_for_silence)

    def connectionMade(self) -> None:
        self._channel.connection = self
        self._watch.start(1, now=False)

    def ask(
        self, method: Method[P, Any], params: P | None, on_notice: OnNotice | None
    ) -> Deferred[Message[Raw]]:
        """Cancelling the answer cancels the request in the daemon, and a call in the app."""
        request_id = next(self._ids)
        self.transport.write(messages.request_line(request_id, method, params))

        def cancel(_: object) -> None:
            del self._pending[request_id]
            self.transport.write(messages.cancel_line(request_id))

        answer: Deferred[Message[Raw]] = Deferred(cancel)
        self._pending[request_id] = answer, on_notice
        return answer

    def dataReceived(self, data: bytes) -> None:
        self._quiet_seconds = 0
        self._inbox.feed(data)
        for message in self._inbox:
            if isinstance(message, Notice):
                if on_notice := self._pending.get(message.request, (None, None))[1]:
                    on_notice(message)
            elif message.method == "event":
                self._channel.on_event(messages.read_as(DaemonEvent, message.params))
            elif message.id in self._pending:
                self._pending.pop(message.id)[0].callback(message)

    def connectionLost(self, reason: Failure = connectionDone) -> None:
        self._watch.stop()
        is_silent = self._quiet_seconds >= messages.QUIET_SECONDS + messages.ANSWER_SECONDS
        channel = self._channel
        channel.connection, channel.problem = None, messages.SILENT if is_silent else messages.LOST
        while self._pending:
            self._pending.popitem()[1][0].errback(ConnectionLost(channel.problem))

    def _watch_for_silence(self) -> None:
        self._quiet_seconds = self._quiet_seconds + 1 if self._pending else 0
        if self._quiet_seconds == messages.QUIET_SECONDS:
            self.transport.write(messages.PING)
        elif self._quiet_seconds == messages.QUIET_SECONDS + messages.ANSWER_SECONDS:
            self.transport.abortConnection()
