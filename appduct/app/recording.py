"""Where the hooks of a process send what they see: to each app that observes."""

from collections import deque
from contextlib import suppress
from typing import Protocol

from appduct.app.stacks import describe, describe_with_causes, stack_of
from appduct.protocol.contract import LogLevel
from appduct.protocol.frames import PostedRequest
from appduct.protocol.limits import MAX_STACK_FRAMES

UNCAUGHT = "error.uncaught"
_REMEMBERED_ERRORS = 64


class Record(Protocol):
    """Adds a log. With no `serving`, it belongs to the request that its thread or task is serving."""

    def __call__(
        self,
        name: str,
        level: LogLevel,
        message: str,
        stack: list[str],
        serving: str | None = None,
        request: PostedRequest | None = None,
    ) -> None: ...


class Recorder:
    def __init__(self, record: Record) -> None:
        self.record = record
        self._recorded: deque[tuple[object, str]] = deque(maxlen=_REMEMBERED_ERRORS)

    def uncaught(
        self, error: BaseException, where: str = "", serving: str | None = None, text: str | None = None
    ) -> None:
        """`text` is what the app's own log says of it, where that hides something."""
        with suppress(Exception):
            message = text or describe_with_causes(error) + (f" ({where})" if where else "")
            self.record(UNCAUGHT, "error", message, stack_of(error, MAX_STACK_FRAMES), serving)

    def uncaught_once(self, error: BaseException, serving: str, text: str | None = None) -> None:
        """A request's exception is told by a signal, by the framework's log and by the server's."""
        if (entry := (_trace_of(error), serving)) not in self._recorded:
            self._recorded.append(entry)
            self.uncaught(error, serving=serving, text=text)

    def has_recorded(self, error: BaseException) -> bool:
        trace = _trace_of(error)
        return any(each == trace for each, _ in list(self._recorded))


def _trace_of(error: BaseException) -> object:
    """Holding the exception itself would keep alive all that its frames refer to."""
    return id(error), describe(error)


# Replaced whole, since any thread may be going through it.
recorders: tuple[Recorder, ...] = ()


def start(recorder: Recorder) -> None:
    global recorders
    recorders = (*recorders, recorder)


def stop(recorder: Recorder) -> None:
    global recorders
    recorders = tuple(each for each in recorders if each is not recorder)
