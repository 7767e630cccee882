"""Turns what a program logs, and the exceptions that it does not catch, into the app's logs.

It adds no handler: one on the root logger would silence `logging.lastResort`, disarm `basicConfig`, and see
what the program's filters hide. It is the last filter of each of the program's own handlers.
"""

import copy
import logging
import sys
import threading
import weakref
from contextlib import suppress
from logging.handlers import MemoryHandler, QueueHandler
from typing import Any

from appduct.app import hosts, recording, serving
from appduct.app.encoding import text_of
from appduct.app.hosts import django, flask, twisted
from appduct.app.recording import Record, Recorder
from appduct.app.stacks import describe_with_causes, frame_line, stack_of
from appduct.app.threads import socket_thread
from appduct.protocol.contract import LogLevel
from appduct.protocol.limits import MAX_STACK_FRAMES

# Where a server reports an exception that the app let through.
_SERVERS_ERRORS = "uvicorn.error", "gunicorn.error"
_SERVERS_REQUESTS = "uvicorn.access", "gunicorn.access"
_REMEMBERED_RECORDS = 5000


class Observer:
    def __init__(self, record: Record) -> None:
        self._record, self._recorder = record, Recorder(record)
        self._is_on = True
        self._busy = threading.local()
        self._taken = _Taken()
        self._next_factory = logging.getLogRecordFactory()
        self._next_thread_hook = threading.excepthook
        self._last_error = _last_error()
        logging.setLogRecordFactory(self._make_record)
        threading.excepthook = self._thread_hook
        self._tap_handlers()
        recording.start(self._recorder)
        hosts.observe()
        # `sys.excepthook` stays, since PyQt and the `code` module act differently once it is replaced.
        # Unlike `atexit`, this runs as soon as the main thread ends, though other threads may go on.
        with suppress(RuntimeError):
            threading._register_atexit(self._after_main_thread)  # type: ignore[attr-defined]

    def stop(self) -> None:
        """A hook that another has since wrapped stays, and only passes its calls on."""
        self._is_on = False
        recording.stop(self._recorder)
        if logging.getLogRecordFactory() == self._make_record:
            logging.setLogRecordFactory(self._next_factory)
        if threading.excepthook == self._thread_hook:
            threading.excepthook = self._next_thread_hook
        for handler in _handlers():
            handler.filters = [each for each in handler.filters if not self._is_own(each)]

    def uncaught(self, error: BaseException | None, where: str = "") -> None:
        if self._is_on and isinstance(error, Exception):
            self._recorder.uncaught(error, where)

    def notice(self, record: logging.LogRecord, handler: logging.Handler) -> None:
        # Formatting runs the program's code, which may log, or raise.
        if self._is_on and not getattr(self._busy, "is_set", False):
            self._busy.is_set = True
            try:
                with suppress(Exception):
                    is_left = _is_ours(record) or _is_told_otherwise(record) or _leaves_it_to_others(handler)
                    if not is_left and self._taken.add(record):
                        self._take(record, handler)
            finally:
                self._busy.is_set = False

    def _take(self, record: logging.LogRecord, handler: logging.Handler) -> None:
        name, message, level = f"logging.{record.name}", record.getMessage(), _level_of(record.levelno)
        error = record.exc_info[1] if record.exc_info else None
        if error is not None:
            stack = stack_of(error, MAX_STACK_FRAMES)
        elif level in ("warn", "error"):
            stack = [frame_line(record.funcName, record.pathname, record.lineno)]
        else:
            stack = []
        rewritten = _rewritten(record, handler, message, error)
        if error is not None and self._take_from_request(record, error, rewritten):
            return
        if rewritten is not None:
            self._record(name, level, rewritten, stack)
        elif error is None:
            self._record(name, level, message, stack)
        elif record.name == "asyncio" and level == "error":
            # This is how a loop reports an exception that no task or callback caught.
            self.uncaught(error, message.partition("\n")[0])
        else:
            self._record(name, level, f"{message.rstrip()}: {describe_with_causes(error)}", stack)

    def _take_from_request(self, record: logging.LogRecord, error: BaseException, text: str | None) -> bool:
        """Says whether the exception is one that a view let through. If so it is now recorded, once."""
        request = serving.current()
        if request and (request.has_failed_with(error) or record.name in _SERVERS_ERRORS):
            request.fail(error)
            self._recorder.uncaught_once(error, request.id, text)
            if record.name in _SERVERS_ERRORS:
                request.finish()
        elif record.name not in _SERVERS_ERRORS or record.levelno < logging.ERROR:
            return False
        elif not self._recorder.has_recorded(error):
            self._recorder.uncaught(error, record.getMessage().strip(), text=text)
        return True

    def _make_record(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record = self._next_factory(*args, **kwargs)
        if self._is_on:
            with suppress(Exception):
                self._tap_handlers(record.name)
                self._taken.forget(record)
        return record

    def _tap_handlers(self, logger_name: str = "") -> None:
        for handler in _handlers(logger_name):
            if not (handler.filters and self._is_own(handler.filters[-1])):
                # A new list, since another thread may be going through the old one.
                others = (each for each in handler.filters if not self._is_own(each))
                handler.filters = [*others, _Tap(self, handler)]

    def _is_own(self, a_filter: object) -> bool:
        return isinstance(a_filter, _Tap) and a_filter.observer is self

    def _after_main_thread(self) -> None:
        if _last_error() is not self._last_error:
            self.uncaught(_last_error())

    def _thread_hook(self, args: threading.ExceptHookArgs) -> None:
        self.uncaught(args.exc_value, f"in {args.thread.name}" if args.thread else "")
        self._next_thread_hook(args)


class _Tap:
    """A filter that passes everything."""

    def __init__(self, observer: Observer, handler: logging.Handler) -> None:
        self.observer, self._handler = observer, weakref.ref(handler)

    def filter(self, record: logging.LogRecord) -> bool:
        if (handler := self._handler()) is not None:
            self.observer.notice(record, handler)
        return True


class _Taken:
    """The latest records, so that one which several handlers take, or copy, is recorded once.

    A mark on the record itself would show in the output of a formatter that writes every attribute.
    """

    def __init__(self) -> None:
        self._newer: set[object] = set()
        self._older: set[object] = set()

    def add(self, record: logging.LogRecord) -> bool:
        """Says whether it is new."""
        key = self._key(record)
        if key in self._newer or key in self._older:
            return False
        if len(self._newer) >= _REMEMBERED_RECORDS:
            self._older, self._newer = self._newer, set()
        self._newer.add(key)
        return True

    def forget(self, new_record: logging.LogRecord) -> None:
        """Under a frozen clock, a new record looks like the last one from its line."""
        key = self._key(new_record)
        self._newer.discard(key)
        self._older.discard(key)

    @staticmethod
    def _key(record: logging.LogRecord) -> object:
        return record.created, record.process, record.thread, record.lineno


def _handlers(logger_name: str = "") -> list[logging.Handler]:
    """Every handler. Only this list of `logging`'s has those that no logger holds, as behind a queue."""
    references = list(logging._handlerList)  # type: ignore[attr-defined]
    handlers = [reference() for reference in references] + [logging.lastResort]
    # `dictConfig`, which Django and uvicorn call, empties that list, though earlier handlers stay at work.
    logger = logging.root.manager.loggerDict.get(logger_name, logging.root)
    while isinstance(logger, logging.Logger):
        handlers += logger.handlers
        logger = logger.parent  # type: ignore[assignment]
    return [handler for handler in handlers if handler is not None]


def _is_ours(record: logging.LogRecord) -> bool:
    if record.name == "asyncio":
        return socket_thread.thread is not None and record.thread == socket_thread.thread.ident
    return record.name.partition(".")[0] == "appduct"


def _is_told_otherwise(record: logging.LogRecord) -> bool:
    """A server's line for a request says no more than `request.served` does."""
    is_access_line = (
        record.name in _SERVERS_REQUESTS or flask.is_access_line(record) or django.is_access_line(record)
    )
    return serving.latest() is not None if is_access_line else twisted.is_passed_on(record)


def _leaves_it_to_others(handler: logging.Handler) -> bool:
    """Whether it only passes records on, to handlers that may still hide something in them."""
    return isinstance(handler, QueueHandler | MemoryHandler) and any(
        _has_own_format(other) or not all(isinstance(each, _Tap) for each in other.filters)
        for other in _handlers()
        if other is not handler
    )


def _has_own_format(handler: logging.Handler) -> bool:
    is_plain = handler.formatter is None or type(handler.formatter) is logging.Formatter
    return not is_plain or _formats_by_itself(handler)


def _formats_by_itself(handler: logging.Handler) -> bool:
    return type(handler).format is not logging.Handler.format


def _rewritten(
    record: logging.LogRecord, handler: logging.Handler, message: str, error: BaseException | None
) -> str | None:
    """What the handler will write, if that leaves out some of the message or of the exception's text."""
    if not (_has_own_format(handler) or record.exc_text):
        return None
    # On copies, since formatting writes to the record, and a formatter may count or time what it has seen.
    formatter = (
        handler if _formats_by_itself(handler) else copy.copy(handler.formatter or logging.Formatter())
    )
    written = formatter.format(copy.copy(record))
    errors = [each for each in (error, getattr(error, "__cause__", None)) if each is not None]
    return None if all(text in written for text in (message, *map(text_of, errors))) else written


def _last_error() -> BaseException | None:
    """The exception that the interpreter last reported as uncaught."""
    return getattr(sys, "last_value", None)


def _level_of(number: int) -> LogLevel:
    if number >= logging.WARNING:
        return "error" if number >= logging.ERROR else "warn"
    return "info" if number >= logging.INFO else "debug"
