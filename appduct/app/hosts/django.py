"""Django: its requests, on its signals; its reloader; and what a tool needs to use its ORM."""

import logging
import os
import sys
import weakref
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from appduct.app import recording, serving
from appduct.app.encoding import encode
from appduct.protocol.jsontext import NotJson

# Under ASGI a receiver runs in a context of its own, so a request is found by asgiref's mark of it.
_by_mark: weakref.WeakKeyDictionary[object, serving.Request] = weakref.WeakKeyDictionary()
# How far below a receiver the response's `close` may be, when other libraries wrap `send`.
_FRAMES_TO_CLOSE = 6
# What nginx logs for a client that left before its answer.
_CLIENT_LEFT = 499


def observe(signals: Any) -> None:
    signals.request_started.connect(_started)
    signals.got_request_exception.connect(_raised)
    signals.request_finished.connect(_finished)


def _started(environ: Any = None, scope: Any = None, **_: object) -> None:
    if not recording.recorders:
        return
    if environ:
        serving.begin(*serving.wsgi_target(environ))
    elif scope and not serving.current() and (mark := _mark()):
        if _marked_request not in serving.finders:
            serving.finders.append(_marked_request)
        _by_mark[mark] = serving.Request(*serving.asgi_target(scope))


def _mark() -> object:
    return sys.modules["asgiref.sync"].SyncToAsync.thread_sensitive_context.get(None)


def _marked_request() -> serving.Request | None:
    mark = _mark()
    return _by_mark.get(mark) if mark else None


def _raised(**_: object) -> None:
    if (request := serving.current()) and (error := sys.exception()):
        request.fail(error)


def _finished(**_: object) -> None:
    if request := serving.current():
        request.status = _status_of_closing_response() or request.status or _CLIENT_LEFT
        request.finish()


def _status_of_closing_response() -> int | None:
    """No signal carries the response, but it is the response's own `close` that sends the last one."""
    close, frame = sys.modules["django.http.response"].HttpResponseBase.close.__code__, sys._getframe(2)
    for _ in range(_FRAMES_TO_CLOSE):
        if frame.f_code is close:
            return int(frame.f_locals["self"].status_code)
        frame = frame.f_back or frame
    return None


def is_access_line(record: logging.LogRecord) -> bool:
    if record.name == "django.request":
        return record.msg == "%s: %s" and not record.exc_info
    return record.name == "django.server" and hasattr(record, "status_code")


def is_watcher() -> bool:
    """Whether this is a `runserver` that serves from a child. It is the test that Django makes."""
    reloads = sys.argv[1:2] == ["runserver"] and "--noreload" not in sys.argv
    return reloads and "django.utils.autoreload" in sys.modules and os.environ.get("RUN_MAIN") != "true"


def _has_orm() -> bool:
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    return hasattr(sys.modules.get("django.db"), "connections") and bool(settings and settings.configured)


def _drop_old_connections() -> None:
    """What Django does before and after a view. A test's open transaction is left alone."""
    # A tool that needs the database will meet the same error, and report it.
    with suppress(Exception):
        for connection in sys.modules["django.db"].connections.all(initialized_only=True):
            if not connection.in_atomic_block:
                connection.close_if_unusable_or_obsolete()


def run_as_a_view(job: Callable[[], None]) -> None:
    if _has_orm():
        _drop_old_connections()
    job()
    if _has_orm():
        _drop_old_connections()


async def await_as_a_view(work: Awaitable[Any]) -> Any:
    if not _has_orm():
        return await work
    asgiref = sys.modules["asgiref.sync"]
    async with asgiref.ThreadSensitiveContext():
        result = None
        try:
            result = await work
            return result
        finally:
            await asgiref.sync_to_async(_end_async_view)(result)


def _end_async_view(result: object) -> None:
    # A QuerySet may not run on the loop, where the result is encoded. Once run here, it keeps its rows.
    with suppress(NotJson):
        encode(result)
    _drop_old_connections()
