"""A way to the daemon that reconnects as needed.

Logic that takes several requests is written once, as coroutines over `Channel`. On a
`BlockingChannel` they never suspend, so `run_blocking` finishes them with no event loop.
"""

import time
from collections.abc import Coroutine
from typing import Protocol, TypeVar

from appduct.control.connection import Connection
from appduct.control.locator import Locator
from appduct.control.messages import ConnectionLost, NoDaemon, OnNotice, Params
from appduct.protocol.errors import AppductError

T = TypeVar("T")


class Channel(Protocol):
    locator: Locator

    async def request(
        self,
        method: str,
        params: Params | None = None,
        on_notice: OnNotice | None = None,
        *,
        start: bool = True,
    ) -> bytes:
        """The encoded result. Without `start`, no daemon is started for it."""

    async def sleep(self, seconds: float) -> None: ...

    def close(self) -> None: ...


def closed_error() -> AppductError:
    return AppductError("connection_error", "This client is closed.")


class BlockingChannel:
    """Safe for several threads: each request in progress has a connection to itself."""

    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self._idle: list[Connection] = []
        self._busy: set[Connection] = set()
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
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self.locator.connect(start=start)
            self._busy.add(connection)
            try:
                if not self._closed:
                    return connection.request(method, params, on_notice)
            except NoDaemon:
                pass  # The connection had gone stale, so nothing was sent.
            except ConnectionLost:
                if not self._closed:
                    raise
            finally:
                self._busy.discard(connection)
                if self._closed:
                    connection.close()
                elif not connection.is_closed:
                    self._idle.append(connection)
        raise closed_error()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        self._closed = True
        for connection in list(self._busy):
            connection.interrupt()
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()


def run_blocking(work: Coroutine[object, None, T]) -> T:
    try:
        work.send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    raise RuntimeError("a coroutine on a BlockingChannel suspended")
