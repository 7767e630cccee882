"""Linux and macOS. Every command loads this, so each function imports what only it needs."""

import _socket
import os
import select
import sys
import time
from collections.abc import Callable
from contextlib import suppress

assert sys.platform != "win32"

LONGEST_SOCKET_PATH = 107 if sys.platform == "linux" else 103
# Each key of config.json that has no meaning on this system, with the reason.
REFUSED_SETTINGS: dict[str, str] = {}


# Private files


def open_private(path: str, flags: int) -> int:
    """An `opener` for `open`: a new file is its owner's alone from the moment that it exists."""
    return os.open(path, flags, 0o600)


def make_directory(path: str) -> None:
    """Unless it exists. A new one is its owner's alone."""
    os.makedirs(path, mode=0o700, exist_ok=True)


def make_directory_private(path: str) -> None:
    os.chmod(path, 0o700)


def is_another_users(path: str, status: os.stat_result) -> bool:
    return status.st_uid != os.geteuid()


def fix_for_writable_directory(path: str, status: os.stat_result) -> str | None:
    """The command to run, if other users can write there."""
    return "`chmod 700` on it" if status.st_mode & 0o022 else None


def fix_for_open_file(path: str, status: os.stat_result) -> str | None:
    """The command to run, if other users can read or write it."""
    return "`chmod 600` on it" if status.st_mode & 0o077 else None


def publish_file(draft: str, path: str, overwrite: bool) -> None:
    """Gives a file its name in one step. Without `overwrite`, raises FileExistsError."""
    (os.replace if overwrite else os.link)(draft, path)


# One daemon per state directory. The lock is on the directory itself, so no stale file can mislead.


def try_lock(directory: str) -> int | None:
    """A descriptor that holds the lock until it is closed, or None when a daemon has it."""
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def is_locked(directory: str) -> bool:
    descriptor = try_lock(directory)
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def is_still_locked(directory: str, lock: int) -> bool:
    """False once what was locked has been deleted or moved away."""
    try:
        return os.path.samestat(os.stat(directory), os.fstat(lock))
    except FileNotFoundError:
        return False


# The caller's end of the control socket


def dial(path: str, seconds: float) -> _socket.socket:
    """Raises FileNotFoundError or ConnectionError when no daemon is there, or TimeoutError."""
    connected, deadline = _socket.socket(_socket.AF_UNIX), time.monotonic() + seconds
    try:
        connected.settimeout(seconds)
        while time.monotonic() < deadline:
            # This waits for room in the daemon's queue of new callers.
            with suppress(BlockingIOError):
                connected.connect(path)
                return connected
            time.sleep(0.05)
        raise TimeoutError
    except BaseException:
        connected.close()
        raise


def input_waiter(connected: _socket.socket) -> Callable[[float], object]:
    """A function that waits for up to so many milliseconds, and is true once there is something to read."""
    readable = select.poll()
    readable.register(connected, select.POLLIN)
    return readable.poll


# Asks whether the daemon has closed a connection. None where a write would fail at once, and so tell.
has_hung_up: Callable[[_socket.socket], bool] | None = None


# Processes


def prepare_output() -> None:
    """Makes stdout and stderr behave as they already do here."""


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def parent_pids() -> dict[int, int]:
    """Every process's parent. Linux may have no `ps`, and macOS has no /proc."""
    import glob
    import subprocess

    parents = {}
    for path in glob.glob("/proc/[0-9]*/stat"):
        with suppress(OSError, IndexError), open(path, "rb") as stat:  # It may just have ended.
            parents[int(path.split("/")[2])] = int(stat.read().rpartition(b")")[2].split()[1])
    if not parents:
        with subprocess.Popen(["ps", "-A", "-o", "pid=", "-o", "ppid="], stdout=subprocess.PIPE) as ps:
            rows = map(bytes.split, ps.communicate()[0].splitlines())
        parents = {int(pid): int(parent) for pid, parent in rows if int(pid) != ps.pid}
    return parents


def starter_pid(parents: dict[int, int]) -> int:
    """The process that asked for this one, given `parent_pids()`."""
    return os.getppid()


def start_daemon(command: list[str]) -> bytes:
    """Returns the standard error of the command, once it has called `release_starter` or has ended."""
    import subprocess

    nothing = subprocess.DEVNULL
    return subprocess.run(
        command, stdin=nothing, stdout=nothing, stderr=subprocess.PIPE, start_new_session=True
    ).stderr


def leave_starter() -> None:
    """The starter reaps this process at once, and so never has the daemon as a child."""
    if os.fork():
        os._exit(0)
    os.chdir("/")


def release_starter() -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
