"""Keeps a server to one session, though its launcher runs the program's code in a watcher too."""

import functools
import weakref
from typing import TYPE_CHECKING, Protocol

from appduct.app.hosts import django, flask, uvicorn

if TYPE_CHECKING:
    import asyncio

_MAIN_MODULES = "__main__", "__mp_main__"


class Launched(Protocol):
    # The file and the name of the module that made the app.
    _source: tuple[str | None, str | None]

    def _step_aside(self) -> None: ...
    def _leave_before_death(self, loop: "asyncio.AbstractEventLoop") -> None: ...


_connected: weakref.WeakSet[Launched] = weakref.WeakSet()


def is_watcher() -> bool:
    """Whether this process only restarts the server. It would answer with the code that it began with."""
    return django.is_watcher() or flask.is_watcher()


def follow(app: Launched) -> None:
    """Call it as the app is about to connect."""
    _install_hooks()
    file, module = app._source
    # `uvicorn.run("main:api")` in main.py imports that file a second time, and serves the second copy.
    for other in list(_connected):
        is_first_copy = other._source[0] == file and other._source[1] in _MAIN_MODULES
        if is_first_copy and module not in _MAIN_MODULES and uvicorn.is_running():
            other._step_aside()
    _connected.add(app)


@functools.cache
def _install_hooks() -> None:
    flask.before_watching(_step_aside)
    uvicorn.follow_life(_step_aside, _leave_before_death)


def _step_aside() -> None:
    for app in list(_connected):
        app._step_aside()


def _leave_before_death() -> None:
    import asyncio

    for app in list(_connected):
        app._leave_before_death(asyncio.get_running_loop())
