"""Windows has no fork and no SIGPIPE, so the hooks never run. `posix.forking` says what each name is for."""

import sys
import time
from collections.abc import Callable

assert sys.platform == "win32"

ATOMIC_WRITE_BYTES = 512

shared_clock_ns = time.perf_counter_ns


def register_at_fork(**hooks: Callable[[], object]) -> None: ...
def block_sigpipe(is_blocked: bool) -> None: ...
def make_nonblocking(pipe: int) -> None: ...
def widen_pipe(pipe: int, size: int) -> None: ...
