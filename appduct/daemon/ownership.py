"""Becoming the one daemon of a state directory."""

import json
import os
import time
from contextlib import closing, suppress

from twisted.application.service import Service

from appduct.control.locator import Locator
from appduct.control.messages import ConnectionLost, NoDaemon
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, open_private
from appduct.state.lock import try_lock

_PATIENCE_SECONDS = 30


def take_over(state: StateDir, socket_path: str) -> int:
    """The directory's lock. A daemon that a client started gives way; any other is an error."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while (lock := try_lock(state)) is None:
        if time.monotonic() > deadline:
            raise AppductError("connection_error", f"Another daemon holds {state.path}, and does not answer.")
        if connection := Locator(state.path).connect_to(socket_path):
            with closing(connection), suppress(ConnectionLost, NoDaemon):
                other = json.loads(connection.request("daemon.hello"))
                if not other["onDemand"]:
                    message = f"A daemon is already running in {state.path}, with pid {other['pid']}."
                    raise AppductError("connection_error", message)
                connection.request("daemon.shutdown")
        time.sleep(0.01)
    return lock


class Ownership(Service):
    """Holds the lock. `daemon.pid` is there for people; nothing is decided by it."""

    def __init__(self, state: StateDir, lock: int) -> None:
        self._pid_path, self._lock = state.file("daemon.pid"), lock

    def startService(self) -> None:
        super().startService()  # type: ignore[no-untyped-call]
        with suppress(OSError), open(self._pid_path, "w", opener=open_private) as file:
            os.fchmod(file.fileno(), 0o600)
            print(os.getpid(), file=file)

    def stopService(self) -> None:
        super().stopService()  # type: ignore[no-untyped-call]
        with suppress(OSError):
            os.unlink(self._pid_path)
        os.close(self._lock)
