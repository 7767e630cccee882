"""One daemon per state directory. The lock is on the directory itself, so no stale file can mislead."""

import fcntl
import os

from appduct.state.directory import StateDir


def try_lock(state: StateDir) -> int | None:
    """A descriptor that holds the lock until it is closed, or None when a daemon has it."""
    descriptor = os.open(state.path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_locked(state: StateDir) -> bool:
    descriptor = try_lock(state)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None
