"""Writes that are gathered for a moment, and whose failure must stop nothing."""

from collections.abc import Callable
from typing import Generic, TypeVar

from twisted.logger import Logger

from appduct.core.ports import Clock, Timer, stop
from appduct.protocol.text import printable_json

T = TypeVar("T")

_GATHER_SECONDS = 0.02

_log = Logger(namespace="appduct")


class Failures:
    """Counts failed writes, and logs the first of each run of them."""

    def __init__(self, what: str) -> None:
        self._what = what
        self.count = 0
        self._is_failing = False

    def add(self, error: Exception, count: int = 1) -> None:
        self.count += count
        if not self._is_failing:
            self._is_failing = True
            _log.error("Cannot write {what}: {error}", what=self._what, error=str(error))

    def end_run(self) -> None:
        self._is_failing = False


class Batch(Generic[T]):
    def __init__(self, clock: Clock, what: str, write: Callable[[list[T]], None]) -> None:
        self._clock, self._write = clock, write
        self.failures = Failures(what)
        self._items: list[T] = []
        self._timer: Timer | None = None

    def add(self, item: T) -> None:
        if not self._items:
            self._timer = self._clock.callLater(_GATHER_SECONDS, self.flush)
        self._items.append(item)

    def flush(self) -> None:
        stop(self._timer)
        items, self._items = self._items, []
        if items:
            try:
                self._write(items)
            except OSError as error:
                self.failures.add(error, len(items))
            else:
                self.failures.end_run()


def printable_lines(json_lines: bytes) -> bytes:
    """JSON leaves some control characters as they are. Escaped, they mean the same and are safe to `cat`."""
    return b"\n".join(map(printable_json, json_lines.split(b"\n")))
