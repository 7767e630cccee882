"""A command that lasts, on Linux and macOS."""

import io
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

assert sys.platform != "win32"

# The signal that comes when the terminal is closed.
HANG_UP = signal.SIGHUP
# How long to wait at a time, so that Ctrl-C is acted on. None where it ends any wait.
WAIT_STEP_SECONDS: float | None = None


def when_asked_to_end(loop: "AbstractEventLoop", action: Callable[[], None]) -> None:
    for each in signal.SIGINT, signal.SIGTERM, HANG_UP:
        loop.add_signal_handler(each, action)


@contextmanager
def selectable(reading: int, writing: int) -> Iterator[tuple[io.RawIOBase, io.RawIOBase]]:
    """Standard streams as files for `select`. A read or a write that would have to wait returns None."""
    was_blocking = os.get_blocking(writing)
    os.set_blocking(writing, False)
    try:
        yield io.FileIO(reading, "r", closefd=False), io.FileIO(writing, "w", closefd=False)
    finally:
        os.set_blocking(writing, was_blocking)
