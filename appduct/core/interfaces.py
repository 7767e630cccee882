"""What the rules need from the outside world. The daemon supplies the real things."""

import time
from collections.abc import Callable
from functools import lru_cache
from typing import Protocol

from appduct.protocol.closes import Close
from appduct.protocol.contract import Notice, RequestId
from appduct.protocol.errors import AppductError


class Timer(Protocol):
    def cancel(self) -> None: ...

    def active(self) -> bool: ...


class Clock(Protocol):
    def seconds(self) -> float:
        """A steady count, for durations."""

    def wall_time(self) -> float:
        """Unix seconds, for timestamps. It can jump."""

    def callLater(self, delay: float, callable: Callable[..., object], /, *args: object) -> Timer: ...


class AppSocket(Protocol):
    @property
    def unsent_bytes(self) -> int: ...

    @property
    def unanswered_pings(self) -> int: ...

    @property
    def port(self) -> int:
        """The port on which the daemon accepted it."""

    def attached(self) -> None:
        """Hears that it has a session."""

    def send_frame(self, frame: bytes) -> None: ...

    def ping(self) -> None: ...

    def close_with(self, close: Close) -> None:
        """Closes the socket, and acts on nothing more that comes from it."""

    def refuse(self, close: Close, cause: str = "") -> None:
        """`close_with`, with a line in the log."""

    def abandon(self) -> None:
        """`close_with`, with no close frame, for an app that does not answer."""


class Reply(Protocol):
    """The answer to one request."""

    @property
    def request_id(self) -> RequestId: ...

    def succeed(self, result: object) -> None: ...

    def fail(self, error: AppductError) -> None: ...

    def notify(self, notice: Notice) -> None: ...


class Pending:
    """A request that will be answered later."""

    __slots__ = ()

    def cancel(self, reason: str) -> None:
        raise NotImplementedError


def stop(timer: Timer | None) -> None:
    if timer is not None and timer.active():
        timer.cancel()


def iso_time(seconds: float) -> str:
    return _iso_millisecond(int(seconds), int(seconds % 1 * 1000))


# Many calls end within one millisecond, and more within one second.
@lru_cache(maxsize=1)
def _iso_millisecond(second: int, millisecond: int) -> str:
    return f"{_iso_second(second)}.{millisecond:03}Z"


@lru_cache(maxsize=1)
def _iso_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
