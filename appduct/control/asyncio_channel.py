"""The channel for asyncio programs. All its requests share one connection."""

import asyncio
from collections import deque
from contextlib import suppress

from appduct.control.channel import closed_error
from appduct.control.locator import Locator
from appduct.control.messages import (
    OnNotice,
    Params,
    StaleConnection,
    cancel_line,
    connection_lost,
    read_line,
    remote_error,
    request_line,
    stale_connection,
)

# The daemon refuses a line that is nested too deeply, and cannot say whose it was. It takes lines in
# order, so such a line is followed by a marker: a refusal ahead of the marker's answer is that line's.
_SURELY_READ_LEVELS = 100
_MARKER_ID = 0
_MARKER = request_line(_MARKER_ID, "daemon.hello", None)


class AsyncioChannel:
    """Cancelling a request's task cancels the request in the daemon, and a call in the app."""

    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self._shared: _SharedConnection | None = None
        self._connecting: dict[bool, asyncio.Task[None]] = {}
        self._closed = False

    async def request(
        self,
        method: str,
        params: Params | None = None,
        on_notice: OnNotice | None = None,
        *,
        start: bool = True,
    ) -> bytes:
        while not self._closed:
            if self._shared and self._shared.is_usable():
                with suppress(StaleConnection):
                    return await self._shared.request(method, params, on_notice)
            else:
                await asyncio.shield(self._one_attempt(start))
        raise closed_error()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    def close(self) -> None:
        self._closed = True
        if self._shared:
            self._shared.close()

    def _one_attempt(self, start: bool) -> asyncio.Task[None]:
        """Requests that need a connection together share the attempt, and so start one daemon at most."""
        attempt = self._connecting.get(start)
        if attempt is None or attempt.done():
            attempt = self._connecting[start] = asyncio.create_task(self._connect(start))
            # Every request that wanted the outcome may have been cancelled by then.
            attempt.add_done_callback(lambda done: done.cancelled() or done.exception())
        return attempt

    async def _connect(self, start: bool) -> None:
        connection = await asyncio.to_thread(self.locator.connect, start=start)
        loop = asyncio.get_running_loop()
        _, shared = await loop.create_unix_connection(_SharedConnection, sock=connection.detach())
        if self._closed or (self._shared and self._shared.is_usable()):
            shared.close()
            return
        if self._shared:
            self._shared.close()
        self._shared = shared


class _SharedConnection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self) -> None:
        self._pending: dict[int | None, tuple[asyncio.Future[bytes], OnNotice | None]] = {}
        self._last_id = _MARKER_ID
        self._before_markers: deque[int] = deque()
        self._partial: list[bytes] = []
        self._closed_here = False
        self._loop = asyncio.get_running_loop()

    def is_usable(self) -> bool:
        """A client may outlive its event loop, as when each test runs in a new one."""
        return not self.transport.is_closing() and self._loop is asyncio.get_running_loop()

    async def request(self, method: str, params: Params | None, on_notice: OnNotice | None) -> bytes:
        request_id = self._last_id = self._last_id + 1
        line = request_line(request_id, method, params)
        if line.count(b"[") + line.count(b"{") > _SURELY_READ_LEVELS:
            self._before_markers.append(request_id)
            line += _MARKER
        self.transport.write(line)
        if self.transport.is_closing():
            raise stale_connection()
        answer: asyncio.Future[bytes] = self._loop.create_future()
        self._pending[request_id] = answer, on_notice
        try:
            return await answer
        finally:
            if self._pending.pop(request_id, None) and not self.transport.is_closing():
                self.transport.write(cancel_line(request_id))

    def close(self) -> None:
        self._closed_here = True
        # Not `close`, which would leave every request waiting on a daemon that has stopped reading.
        if not self._loop.is_closed():
            self.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        start = 0
        while end := data.find(b"\n", start) + 1:
            self._partial.append(data[start:end])
            line, self._partial, start = b"".join(self._partial), [], end
            self._take(*read_line(line))
        if start < len(data):
            self._partial.append(data[start:])

    def connection_lost(self, exc: Exception | None) -> None:
        for answer, _ in self._pending.values():
            if not answer.done():
                answer.set_exception(closed_error() if self._closed_here else connection_lost())

    def _take(self, request_id: int | None, kind: str, body: bytes) -> None:
        if request_id == _MARKER_ID:
            self._before_markers.popleft()
        elif request_id is None and kind == "error" and self._before_markers:
            request_id = self._before_markers[0]
        answer, on_notice = self._pending.get(request_id, (None, None))
        if answer is None or answer.done():
            return
        try:
            if kind in ("result", "error"):
                del self._pending[request_id]
                if kind == "error":
                    raise remote_error(body)
                answer.set_result(body)
            elif on_notice:
                on_notice(kind, body)
        except Exception as error:
            answer.set_exception(error)
