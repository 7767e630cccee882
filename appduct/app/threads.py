"""The SDK's background threads. Each starts on first use, and none keeps the program alive."""

import logging
import queue
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from appduct.app.host import Socket, SocketListener, Timer
from appduct.app.trust import Target
from appduct.system.forking import block_sigpipe, register_at_fork

if TYPE_CHECKING:
    import asyncio

WORKER_IDLE_SECONDS = 30


def _start_thread(name: str, work: Callable[[], None], *, runs_handlers: bool) -> threading.Thread:
    def run() -> None:
        # In a program that has restored SIGPIPE's default, a write to a daemon that has gone would be fatal.
        block_sigpipe(not runs_handlers)
        work()

    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread


def _quiet_loop() -> "asyncio.AbstractEventLoop":
    """A new loop logs its selector, and in debug mode much more, to the program's handlers."""
    import asyncio

    maker, logger = threading.get_ident(), logging.getLogger("asyncio")

    def is_anothers(record: logging.LogRecord) -> bool:
        return threading.get_ident() != maker

    logger.addFilter(is_anothers)
    try:
        loop = asyncio.SelectorEventLoop()
    finally:
        logger.removeFilter(is_anothers)
    loop.set_debug(False)
    return loop


class LoopThread:
    """An asyncio loop on a thread of its own."""

    def __init__(self, name: str, *, runs_handlers: bool) -> None:
        self._name, self._runs_handlers = name, runs_handlers
        self._reset()
        register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self.started: asyncio.AbstractEventLoop | None = None
        self.thread: threading.Thread | None = None

    @property
    def loop(self) -> "asyncio.AbstractEventLoop":
        return self.started or self._start()

    def _start(self) -> "asyncio.AbstractEventLoop":
        with self._lock:
            if self.started is None:
                loop = _quiet_loop()
                self.thread = _start_thread(self._name, loop.run_forever, runs_handlers=self._runs_handlers)
                self.started = loop
            return self.started


class Workers:
    """A thread for every job at once. ThreadPoolExecutor would join a stuck handler at exit."""

    def __init__(self) -> None:
        self._reset()
        register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, job: Callable[[], None]) -> None:
        if not self._idle.acquire(blocking=False):
            _start_thread("appduct-handler", self._work, runs_handlers=True)
        self._jobs.put(job)

    def _work(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=WORKER_IDLE_SECONDS)()
            except queue.Empty:
                # If this fails, `submit` has just counted on this thread, so it must stay for that job.
                if self._idle.acquire(blocking=False):
                    return
            else:
                self._idle.release()


# Handlers never share the socket's loop, so one that blocks cannot delay a pong or a deadline.
socket_thread = LoopThread("appduct-socket", runs_handlers=False)
async_handler_thread = LoopThread("appduct-async-handlers", runs_handlers=True)
workers = Workers()


def load_transport(*, may_pin: bool) -> None:
    """Only a program that connects pays for these. An import on one of our threads could be cut by a fork."""
    import_module("appduct.app.transport")
    if may_pin:
        import_module("appduct.app.certificates")


class ThreadHost:
    """The real clock and real sockets, on the socket thread."""

    # Drawing from the shared generator would disturb a program that has seeded it.
    _random = random.SystemRandom()

    def now(self) -> float:
        return time.time()

    def random(self) -> float:
        return self._random.random()

    def can_wait(self) -> bool:
        return threading.current_thread() is not socket_thread.thread

    def call_soon(self, function: Callable[[], None]) -> None:
        socket_thread.loop.call_soon_threadsafe(function)

    def call_in_thread(self, function: Callable[[], None]) -> None:
        # Python 3.12 starts no thread once the program is exiting.
        with suppress(RuntimeError):
            _start_thread("appduct-link", function, runs_handlers=False)

    def call_later(self, seconds: float, function: Callable[[], None]) -> Timer:
        return socket_thread.loop.call_later(seconds, function)

    def dial(self, target: Target, listener: SocketListener) -> Socket:
        from appduct.app.transport import WebSocket

        return WebSocket(socket_thread.loop, target, listener)
