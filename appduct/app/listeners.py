"""Callbacks of the program's, whose failures stay their own."""

import logging
from collections.abc import Callable
from typing import Generic, ParamSpec

from appduct.app.catalog import Registration

log = logging.getLogger("appduct")

_Args = ParamSpec("_Args")


class Listeners(Generic[_Args]):
    def __init__(self) -> None:
        self._listeners: dict[object, Callable[_Args, object]] = {}

    def __bool__(self) -> bool:
        return bool(self._listeners)

    def add(self, listener: Callable[_Args, object]) -> Registration:
        key = object()
        self._listeners[key] = listener

        def remove() -> None:
            self._listeners.pop(key, None)

        return Registration(remove)

    def notify(self, /, *args: _Args.args, **kwargs: _Args.kwargs) -> None:
        for listener in list(self._listeners.values()):
            try:
                listener(*args, **kwargs)
            except Exception:
                log.exception("A listener raised")
