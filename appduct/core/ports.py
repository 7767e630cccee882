"""What the rules need from the outside world. The daemon supplies the real things."""

from collections.abc import Callable, Sequence
from typing import Protocol

from appduct.protocol.closes import Close
from appduct.protocol.errors import AppductError


class Timer(Protocol):
    def cancel(self) -> None: ...

    def active(self) -> bool: ...


class Clock(Protocol):
    """A Twisted reactor, or `task.Clock`."""

    def seconds(self) -> float: ...

    def callLater(self, delay: float, callable: Callable[..., object], /, *args: object) -> Timer: ...

    def getDelayedCalls(self) -> Sequence[Timer]: ...


class AppSocket(Protocol):
    @property
    def unsent_bytes(self) -> int: ...

    def send_frame(self, frame: bytes) -> None: ...

    def close_with(self, close: Close) -> None:
        """Closes the socket, and acts on nothing more that comes from it."""


class Reply(Protocol):
    """The answer to one request. Results are encoded JSON."""

    def succeed(self, result: bytes) -> None: ...

    def fail(self, error: AppductError) -> None: ...

    def notify(self, kind: bytes, data: bytes) -> None: ...


class Pending(Protocol):
    """A request that will be answered later."""

    def cancel(self, reason: str) -> None: ...


def stop(timer: Timer | None) -> None:
    if timer is not None and timer.active():
        timer.cancel()
