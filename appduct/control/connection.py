"""One blocking connection to the daemon, which carries one request at a time."""

import socket
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from appduct.control.messages import (
    OnNotice,
    Params,
    cancel_line,
    connection_lost,
    read_line,
    read_long_line,
    remote_error,
    request_line,
    stale_connection,
)

_PIECE_BYTES = 256 * 1024


class Connection:
    def __init__(self, connected: socket.socket) -> None:
        self.socket = connected
        self._lines = connected.makefile("rb", buffering=_PIECE_BYTES)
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
        head = self._piece()
        return read_line(head) if head.endswith(b"\n") else read_long_line(head, self._rest_of_line())

    def _rest_of_line(self) -> Iterator[bytes]:
        piece = b""
        while not piece.endswith(b"\n"):
            yield (piece := self._piece())

    def _piece(self) -> bytes:
        try:
            piece = self._lines.readline(_PIECE_BYTES)
        except ConnectionError:
            piece = b""
        if len(piece) < _PIECE_BYTES and not piece.endswith(b"\n"):
            raise connection_lost()
        return piece
