"""The channel for asyncio programs. All its requests share one connection."""

import asyncio
import socket
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from msgspec import Raw

from appduct.control import messages
from appduct.control.channel import Work
from appduct.control.locator import Locator
from appduct.control.messages import ClientClosed, ConnectionLost, Inbox, NoAnswer, OnNotice, StaleConnection
from appduct.protocol.contract import DAEMON_HELLO, Message, Method, Notice, P, R
from appduct.system import has_hung_up

# The daemon refuses a line that is nested too deeply, and cannot say whose it was. It takes lines in
# order, so such a line is followed by a marker: a refusal ahead of the marker's answer is that line's.
_SURELY_READ_LEVELS = 100
_MARKER_ID = -1
_MARKER = messages.request_line(_MARKER_ID, DAEMON_HELLO)


class AsyncioChannel:
    """Cancelling a request's task cancels the request in the daemon, and a call in the app."""

    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self._shared: _SharedConnection | None = None
        self._connecting: dict[bool, asyncio.Task[None]] = {}
        self._closed = False

    async def request(
        self,
        method: Method[P, R],
        params: P | None = None,
        on_notice: OnNotice | None = None,
        start: bool = True,
    ) -> R:
        while not self._closed:
            if self._shared and self._shared.is_usable():
                with suppress(StaleConnection):
                    return await self._shared.request(method, params, on_notice)
            else:
                await self._share_an_attempt(start)
        raise ClientClosed(messages.CLOSED)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def in_background(self, work: Work) -> Callable[[], object]:
        return asyncio.ensure_future(work(self)).cancel

    def close(self) -> None:
        self._closed = True
        if self._shared:
            self._shared.close()

    async def _share_an_attempt(self, start: bool) -> None:
        """Requests that need a connection together share the attempt, and so start one daemon at most."""
        attempt = self._connecting.get(start)
        if attempt is None or attempt.done():
            attempt = self._connecting[start] = asyncio.create_task(self._connect(start))
            # Every request that wanted the outcome may have been cancelled by then.
            attempt.add_done_callback(lambda done: done.cancelled() or done.exception())
        # Not `asyncio.shield`, which takes quadratic time when many waiters are cancelled.
        is_over = asyncio.Event()
        attempt.add_done_callback(lambda _: is_over.set())
        await is_over.wait()
        attempt.result()

    async def _connect(self, start: bool) -> None:
        connection = await asyncio.to_thread(self.locator.connect, start=start)
        loop = asyncio.get_running_loop()
        connected = socket.socket(fileno=connection.socket.detach())
        _, shared = await loop.create_connection(lambda: _SharedConnection(connected), sock=connected)
        if self._closed or (self._shared and self._shared.is_usable()):
            shared.close()
            return
        if self._shared:
            self._shared.close()
        self._shared = shared


class _SharedConnection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self._pending: dict[object, tuple[asyncio.Future[Message[Raw]], OnNotice | None]] = {}
        self._last_id = 0
        self._before_markers: deque[int] = deque()
        self._inbox = Inbox()
        self._held: list[bytes] | None = None
        self._quiet_seconds = 0
        self._ending: tuple[type[ConnectionLost | NoAnswer | ClientClosed], str] = (
            ConnectionLost,
            messages.LOST,
        )
        self._loop = asyncio.get_running_loop()
        self._watch = self._loop.call_later(1, self._watch_for_silence)

    def is_usable(self) -> bool:
        """A client may outlive its event loop, as when each test runs in a new one."""
        if self.transport.is_closing() or self._loop is not asyncio.get_running_loop():
            return False
        return not (has_hung_up and has_hung_up(self._socket))

    async def request(self, method: Method[P, R], params: P | None, on_notice: OnNotice | None) -> R:
        request_id = self._last_id = self._last_id + 1
        line = messages.request_line(request_id, method, params)
        if line.count(b"[") + line.count(b"{") > _SURELY_READ_LEVELS:
            self._before_markers.append(request_id)
            line += _MARKER
        self._write(line)
        if self.transport.is_closing():
            raise StaleConnection(messages.LOST)
        answer: asyncio.Future[Message[Raw]] = self._loop.create_future()
        self._pending[request_id] = answer, on_notice
        try:
            return messages.reply_of(method, await answer)
        finally:
            if self._pending.pop(request_id, None) and not self.transport.is_closing():
                self._write(messages.cancel_line(request_id))

    def close(self) -> None:
        self._ending = ClientClosed, messages.CLOSED
        # Not `close`, which would leave every request waiting on a daemon that has stopped reading.
        if not self._loop.is_closed():
            self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        # uvloop's transports have the methods, but are not of this class.
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._quiet_seconds = 0
        self._inbox.feed(data)
        for message in self._inbox:
            self._take(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self._watch.cancel()
        failure, message = self._ending
        for answer, _ in self._pending.values():
            if not answer.done():
                answer.set_exception(failure(message))

    # From Python 3.12, each write to a backed-up transport adds up the sizes of all that wait before it.
    def pause_writing(self) -> None:
        self._held = []

    def resume_writing(self) -> None:
        held, self._held = self._held, None
        self.transport.write(b"".join(held or ()))

    def _write(self, line: bytes) -> None:
        if self._held is None:
            self.transport.write(line)
        else:
            self._held.append(line)

    def _watch_for_silence(self) -> None:
        self._watch = self._loop.call_later(1, self._watch_for_silence)
        self._quiet_seconds = self._quiet_seconds + 1 if self._pending else 0
        if self._quiet_seconds == messages.QUIET_SECONDS:
            self._write(messages.PING)
        elif self._quiet_seconds == messages.QUIET_SECONDS + messages.ANSWER_SECONDS:
            self._ending = NoAnswer, messages.SILENT
            self.transport.abort()

    def _take(self, message: Message[Raw] | Notice) -> None:
        request_id = message.request if isinstance(message, Notice) else message.id
        if request_id == _MARKER_ID:
            self._before_markers.popleft()
        elif request_id is None and self._before_markers:
            request_id = self._before_markers[0]
        answer, on_notice = self._pending.get(request_id, (None, None))
        if answer is None or answer.done():
            return
        if not isinstance(message, Notice):
            del self._pending[request_id]
            answer.set_result(message)
        elif on_notice:
            try:
                on_notice(message)
            except Exception as error:
                answer.set_exception(error)
