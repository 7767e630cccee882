"""Stops the daemon, and waits until it is gone."""

import time
from contextlib import suppress

from appduct.control.locator import Locator
from appduct.control.messages import ConnectionLost
from appduct.state.lock import is_locked

_EXIT_SECONDS = 2


def stop_daemon(locator: Locator) -> None:
    """Raises NoDaemon when none is running."""
    connection = locator.connect(start=False)
    # The daemon closes its callers' connections last, once its sessions are saved.
    with suppress(ConnectionLost):
        connection.request("daemon.shutdown")
        connection.next_event()
    connection.close()
    # Bounded, since a supervisor may already have started the next daemon.
    deadline = time.monotonic() + _EXIT_SECONDS
    while not locator.foreign_socket and is_locked(locator.state) and time.monotonic() < deadline:
        time.sleep(0.01)
