"""The request that a server is serving, to which its logs and exceptions belong."""

import itertools
import os
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from urllib.parse import quote

from appduct.app import recording
from appduct.app.encoding import cut_text
from appduct.protocol.contract import LogLevel
from appduct.protocol.frames import PostedRequest
from appduct.protocol.limits import MAX_ID_LENGTH, MAX_URL_LENGTH
from appduct.system.forking import register_at_fork

# What a browser leaves unescaped in a path.
_PLAIN_IN_A_PATH = "/!$&'()*+,:;=@[]|"


def _start_ids() -> None:
    global _id_prefix
    _id_prefix = os.urandom(6).hex()


_id_prefix, _numbers = "", itertools.count(1)
_start_ids()
register_at_fork(after_in_child=_start_ids)


class Request:
    __slots__ = "_began", "_errors", "_method", "_url", "id", "is_over", "status"

    def __init__(self, method: str, url: str) -> None:
        self.id = f"{_id_prefix}-{next(_numbers)}"
        self.status: int | None = None
        self.is_over = False
        self._method, self._url = cut_text(method, MAX_ID_LENGTH) or "GET", cut_text(url, MAX_URL_LENGTH)
        self._errors: list[BaseException] = []
        self._began = time.perf_counter()

    def fail(self, error: BaseException) -> None:
        """The exception waits for the framework to log it, since the app's formatter may mask its text."""
        if not self.has_failed_with(error):
            self._errors.append(error)

    def has_failed_with(self, error: BaseException) -> bool:
        return any(each is error for each in self._errors)

    @property
    def has_failed(self) -> bool:
        return bool(self._errors)

    def finish(self) -> None:
        """Records the exceptions that nobody logged, and then the request. With no status, it got a 500."""
        if self.is_over:
            return
        self.is_over = True
        errors, self._errors = self._errors, []
        status, ms = self.status or 500, max(round((time.perf_counter() - self._began) * 1000), 0)
        level: LogLevel = "error" if status >= 500 else "warn" if status >= 400 else "info"
        message = f"{self._method} {self._url} {status} ({ms} ms)"
        request = PostedRequest(self._method, self._url, ms, min(max(status, 0), 999))
        for recorder in recording.recorders:
            for error in errors:
                recorder.uncaught_once(error, self.id)
            with suppress(Exception):
                recorder.record("request.served", level, message, [], self.id, request)


_latest: ContextVar[Request | None] = ContextVar("appduct_request", default=None)
# For a host that announces a request in a context of its own: other ways to find it.
finders: list[Callable[[], Request | None]] = []


def begin(method: str, url: str) -> Request:
    request = Request(method, url)
    _latest.set(request)
    return request


def latest() -> Request | None:
    """The request of this thread or task, which may be over."""
    for find in finders:
        if request := find():
            return request
    return _latest.get()


def current() -> Request | None:
    request = latest()
    return None if request is None or request.is_over else request


def wsgi_target(environ: Mapping[str, Any]) -> tuple[str, str]:
    """The method, and the path and query as they were sent. Only some servers keep the path's escapes."""
    url = environ.get("RAW_URI") or environ.get("REQUEST_URI") or ""
    if not url.startswith("/"):
        path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
        url = _joined(quote(path, _PLAIN_IN_A_PATH, "latin-1", "replace"), environ.get("QUERY_STRING", ""))
    return environ.get("REQUEST_METHOD", ""), url


def asgi_target(scope: Mapping[str, Any]) -> tuple[str, str]:
    raw = scope.get("raw_path")
    path = raw.decode("latin-1") if raw else quote(scope.get("path", ""), _PLAIN_IN_A_PATH, errors="replace")
    query = scope.get("query_string") or ""
    return scope.get("method", ""), _joined(
        path, query if isinstance(query, str) else query.decode("latin-1")
    )


def _joined(path: str, query: str) -> str:
    return f"{path}?{query}" if query else path
