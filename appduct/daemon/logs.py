"""daemon.log, for people, and events.log, one JSON line for each of the daemon's own events.

A write that fails is counted, and stops nothing.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import FileIO
from typing import Generic, TypeVar, cast

from msgspec.json import Encoder
from twisted.application.service import Service
from twisted.logger import (
    ILogObserver,
    LogEvent,
    Logger,
    LogLevel,
    formatEventAsClassicLogText,
    globalLogPublisher,
)

from appduct.core.config import Config
from appduct.core.interfaces import Clock, Timer, stop
from appduct.protocol.contract import DaemonEvent
from appduct.protocol.text import needs_no_escape, printable_json
from appduct.state.directory import StateDir
from appduct.system import open_private

T = TypeVar("T")

_GATHER_SECONDS = 0.02

_encode_lines = Encoder().encode_lines
_log = Logger(namespace="appduct")


class Failures:
    """Counts failed writes, and logs the first of each run of them."""

    def __init__(self, what: str) -> None:
        self._what = what
        self.count = 0
        # The cause, from a failure until the next write that succeeds.
        self.ongoing: str | None = None

    def add(self, error: Exception, count: int = 1) -> None:
        self.count += count
        if self.ongoing is None:
            self.ongoing = str(error)
            _log.error("Cannot write {what}: {error}", what=self._what, error=str(error))

    def end_run(self) -> None:
        self.ongoing = None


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


def printable_lines(records: Sequence[object]) -> bytes:
    """JSON leaves some control characters as they are. Escaped, they mean the same and are safe to `cat`."""
    json_lines = _encode_lines(records)
    if needs_no_escape(json_lines):
        return json_lines
    return b"\n".join(map(printable_json, json_lines.split(b"\n")))


def text_observer(write: Callable[[str], object]) -> ILogObserver:
    def observe(event: LogEvent) -> None:
        is_ours = str(event.get("log_namespace")).startswith("appduct")
        if is_ours or event.get("log_level", LogLevel.info) >= LogLevel.warn:
            # A log that cannot be written has nowhere to say so.
            with suppress(OSError):
                write(formatEventAsClassicLogText(event) or "")

    return cast(ILogObserver, observe)


class _RotatingFile:
    """Opens its file again after any failure, so a full disk or a failed rotation is not for good."""

    def __init__(self, path: str, max_bytes: Callable[[], int]) -> None:
        self._path, self._max_bytes = path, max_bytes
        self._file: FileIO | None = None

    def write(self, data: bytes) -> None:
        try:
            if self._open().tell() >= self._max_bytes():
                self.close()
                # Windows refuses while a viewer has the file open. It then grows until the viewer lets go.
                with suppress(PermissionError):
                    os.replace(self._path, f"{self._path}.1")
            self._open().write(data)
        except OSError:
            self.close()
            raise

    def _open(self) -> FileIO:
        self._file = self._file or FileIO(self._path, "a", opener=open_private)
        return self._file

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None


class Logs(Service):
    def __init__(self, state: StateDir, config: Config, clock: Clock) -> None:
        self._daemon_log = _RotatingFile(state.file("daemon.log"), lambda: config.daemon_log_max_bytes)
        self._events_log = _RotatingFile(state.file("events.log"), lambda: config.events_log_max_bytes)
        self.events = Batch[DaemonEvent](clock, "events.log", self._write_events)
        self._observer = text_observer(lambda text: self._daemon_log.write(text.encode(errors="replace")))

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        globalLogPublisher.addObserver(self._observer)

    def stopService(self) -> None:
        super().stopService()  # type: ignore[no-untyped-call]
        self.events.flush()
        globalLogPublisher.removeObserver(self._observer)
        self._daemon_log.close()
        self._events_log.close()

    def _write_events(self, events: list[DaemonEvent]) -> None:
        self._events_log.write(printable_lines(events))
