"""Forks and SIGPIPE on Linux and macOS."""

import fcntl
import os
import select
import signal
import sys
import time
from contextlib import suppress

assert sys.platform != "win32"

# A write to a pipe of up to this many bytes is never mixed with another's.
ATOMIC_WRITE_BYTES = select.PIPE_BUF

register_at_fork = os.register_at_fork


def shared_clock_ns() -> int:
    """One clock for all processes, which libraries that freeze time leave alone."""
    return time.clock_gettime_ns(time.CLOCK_MONOTONIC)


def block_sigpipe(is_blocked: bool) -> None:
    """For this thread alone."""
    signal.pthread_sigmask(signal.SIG_BLOCK if is_blocked else signal.SIG_UNBLOCK, [signal.SIGPIPE])


def make_nonblocking(pipe: int) -> None:
    os.set_blocking(pipe, False)


def widen_pipe(pipe: int, size: int) -> None:
    """Only Linux can, and it may refuse."""
    if sys.platform == "linux":
        with suppress(PermissionError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, size)
