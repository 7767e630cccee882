"""One blocking connection to the daemon, which carries one request at a time."""

import socket
from collections import deque
from contextlib import suppress

from appduct.control.messages import (
    OnNotice,
    Params,
    cancel_line,
    connection_lost,
    read_line,
    remote_error,
    request_line,
    stale_connection,
)


class Connection:
    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self._lines = connected.makefile("rb", buffering=256 * 1024)
        self._last_id = 0
        self._early_events: deque[bytes] = deque()

    def request(self, method: str, params: Params | None = None, on_notice: OnNotice | None = None) -> bytes:
        """The encoded result. If anything but the daemon's answer ends this, the request is cancelled."""
        self._last_id += 1
        line = request_line(self._last_id, method, params)
        try:
            try:
                self.socket.sendall(line)
            except OSError:
                raise stale_connection() from None
            while True:
                _, kind, body = self._read()
                if kind in ("result", "error"):
                    break
                if kind == "event":
                    self._early_events.append(body)
                elif on_notice:
                    on_notice(kind, body)
        except BaseException:
            with suppress(OSError):
                self.socket.send(cancel_line(self._last_id), socket.MSG_DONTWAIT)
            self.close()
            raise
        if kind == "error":
            raise remote_error(body)
        return body

    def next_event(self) -> bytes:
        """The next event of this connection's subscription. Raises ConnectionLost."""
        return self._early_events.popleft() if self._early_events else self._read()[2]

    @property
    def is_closed(self) -> bool:
        return self._lines.closed

    def interrupt(self) -> None:
        """Ends the request that another thread is blocked in."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def detach(self) -> socket.socket:
        self._lines.close()
        return self.socket

    def close(self) -> None:
        self.detach().close()

    def _read(self) -> tuple[int | None, str, bytes]:
        try:
            line = self._lines.readline()
        except ConnectionError:
            line = b""
        if not line.endswith(b"\n"):
            raise connection_lost()
        return read_line(line)
