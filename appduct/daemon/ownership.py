"""Becoming the one daemon of a state directory."""

import os
import time
from contextlib import closing, suppress

from twisted.application.internet import TimerService
from twisted.application.service import MultiService
from twisted.logger import Logger

from appduct.control.locator import Locator
from appduct.control.messages import ConnectionLost, NoDaemon
from appduct.core.interfaces import Clock
from appduct.protocol.contract import DAEMON_HELLO, DAEMON_SHUTDOWN
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, write_private
from appduct.system import is_still_locked, try_lock

_PATIENCE_SECONDS = 30
_CHECK_SECONDS = 2

_log = Logger(namespace="appduct")


def take_over(state: StateDir) -> int:
    """The directory's lock. A daemon that a client started gives way; any other is an error."""
    state.create()
    locator = Locator(state.path)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (lock := try_lock(state.path)) is None:
        if time.monotonic() > deadline:
            raise AppductError("connection_error", f"Another daemon holds {state.path}, and does not answer.")
        if connection := locator.connect_to_holder():
            with closing(connection), suppress(ConnectionLost, NoDaemon):
                other = connection.request(DAEMON_HELLO)
                if not other.on_demand:
                    message = f"A daemon is already running in {state.path}, with pid {other.pid}."
                    raise AppductError("connection_error", message)
                connection.request(DAEMON_SHUTDOWN)
        time.sleep(0.01)
    return lock


class Ownership(MultiService):
    """Holds the lock. `daemon.pid` is there for people; nothing is decided by it."""

    def __init__(self, state: StateDir, lock: int, socket_path: str, clock: Clock) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._directory, self._lock = state.path, lock
        self._notes = {state.file("daemon.pid"): f"{os.getpid()}\n", state.file("socket-path"): socket_path}
        checking = TimerService(_CHECK_SECONDS, self._exit_if_homeless)
        checking.clock = clock
        checking.setServiceParent(self)

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        for path, text in self._notes.items():
            with suppress(OSError):
                write_private(path, os.fsencode(text))

    def stopService(self) -> None:
        super().stopService()  # type: ignore[no-untyped-call]
        for path in self._notes:
            with suppress(OSError):
                os.unlink(path)
        os.close(self._lock)

    def _exit_if_homeless(self) -> None:
        """Nobody could reach or stop a daemon whose directory was deleted, and it would keep its ports."""
        if is_still_locked(self._directory, self._lock):
            return
        _log.error("The state directory {path} is gone. Exiting.", path=self._directory)
        # A clean stop would write over the files of whichever daemon has that path now.
        os._exit(1)
