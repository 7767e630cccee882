"""uvicorn, on its log, and the loop that it runs."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import TYPE_CHECKING

from appduct.app import recording
from appduct.app.hosts.asgi import ObserveRequests
from appduct.app.imports import when_imported

if TYPE_CHECKING:
    import asyncio

_STARTS_CHILDREN = "Started reloader process", "Started parent process"
_HAS_STOPPED = "Finished server process"
_NO_MIDDLEWARE = (
    "appduct does not see this server's requests, since Starlette and FastAPI have no hook for them. "
    "Add `api.add_middleware(ObserveRequests)`, with `from appduct.app import ObserveRequests`."
)


def observe(_: object) -> None:
    has_said = False

    def on_request(record: logging.LogRecord) -> bool:
        nonlocal has_said
        if not (has_said or ObserveRequests.is_in_use) and "starlette.applications" in sys.modules:
            has_said = True
            for recorder in recording.recorders:
                recorder.record("log", "warn", _NO_MIDDLEWARE, [])
        return True

    logging.getLogger("uvicorn.access").addFilter(on_request)


def follow_life(before_watching: Callable[[], None], before_death: Callable[[], None]) -> None:
    """After a graceful stop, uvicorn raises its SIGTERM again, so that no exit handler runs."""

    def on_line(record: logging.LogRecord) -> bool:
        line = record.msg if isinstance(record.msg, str) else ""
        if line.startswith(_STARTS_CHILDREN):
            before_watching()
        elif line.startswith(_HAS_STOPPED) and _will_raise_sigterm():
            before_death()
        return True

    when_imported("uvicorn.server", lambda _: logging.getLogger("uvicorn.error").addFilter(on_line))


def _will_raise_sigterm() -> bool:
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    is_main = threading.current_thread() is threading.main_thread()
    return is_main and signal.SIGTERM in getattr(server, "_captured_signals", ())


def is_running() -> bool:
    """Whether the main thread is inside uvicorn, or its worker for gunicorn."""
    return any(str(frame.f_globals.get("__name__")).startswith("uvicorn") for frame in _main_frames())


def running_loop() -> "asyncio.AbstractEventLoop | None":
    """uvicorn imports an app before it makes the loop, and asyncio tells of a loop only on its own thread."""
    if "uvicorn" in sys.modules and is_running():
        import asyncio

        for frame in _main_frames():
            if frame.f_code is asyncio.Runner.run.__code__:
                runner: asyncio.Runner = frame.f_locals["self"]
                # Until it has its task, asking for the loop could make one on this thread.
                return runner.get_loop() if "task" in frame.f_locals else None
    return None


def _main_frames() -> Iterator[FrameType]:
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame:
        yield frame
        frame = frame.f_back
