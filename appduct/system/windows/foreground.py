"""A command that lasts, on Windows. `posix.foreground` says what each name is for."""

import io
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

assert sys.platform == "win32"

# Ctrl-Break sends it too.
HANG_UP = signal.SIGBREAK
WAIT_STEP_SECONDS: float | None = 0.2

_COPY_BYTES = 64 * 1024
_LAST_WRITE_SECONDS = 2


def when_asked_to_end(loop: "AbstractEventLoop", action: Callable[[], None]) -> None:
    def keep_waking() -> None:
        loop.call_later(WAIT_STEP_SECONDS or 0, keep_waking)

    keep_waking()
    for each in signal.SIGINT, HANG_UP:
        signal.signal(each, lambda *_: loop.call_soon_threadsafe(action))


@contextmanager
def selectable(reading: int, writing: int) -> Iterator[tuple[io.RawIOBase, io.RawIOBase]]:
    """`select` takes only sockets here, so a thread copies each way through a pair of them."""
    inside, outside = socket.socketpair()

    def copy_input() -> None:
        with suppress(OSError):
            while data := os.read(reading, _COPY_BYTES):
                outside.sendall(data)
        outside.shutdown(socket.SHUT_WR)

    def copy_output() -> None:
        while data := outside.recv(_COPY_BYTES):
            with suppress(OSError):  # Nobody reads any more.
                while data:
                    data = data[os.write(writing, data) :]

    for end in inside, outside:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    inside.setblocking(False)
    threading.Thread(target=copy_input, daemon=True).start()
    output = threading.Thread(target=copy_output, daemon=True)
    output.start()
    try:
        yield inside.makefile("rb", buffering=0), inside.makefile("wb", buffering=0)
    finally:
        inside.shutdown(socket.SHUT_WR)
        output.join(_LAST_WRITE_SECONDS)
