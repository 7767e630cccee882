"""Finds the daemon, starts one when there is none, and stops it."""

import errno
import os
import sys
import time
from contextlib import ExitStack, closing, suppress

from appduct import __version__
from appduct.control.connection import Connection
from appduct.control.messages import ANSWER_SECONDS, SANDBOXED, SILENT, ConnectionLost, NoAnswer, NoDaemon
from appduct.protocol.contract import DAEMON_HELLO, DAEMON_SHUTDOWN
from appduct.protocol.errors import DaemonConnectionError
from appduct.protocol.text import printable
from appduct.state.directory import StateDir, check_socket_path
from appduct.system import dial, is_locked, start_daemon

_SUPERVISED_WAIT_SECONDS = 5
_START_SECONDS = 30
_EXIT_SECONDS = 2
_POLL_SECONDS = 0.05

# Kept for the whole process: a test run makes a new client for each test.
_versions_told: set[tuple[str, str]] = set()


class Locator:
    def __init__(self, state_dir: str | os.PathLike[str] | None = None) -> None:
        self.state = StateDir(state_dir)
        # Set when the daemon is someone else's: no state directory is used, and no daemon started.
        self.foreign_socket = os.environ.get("APPDUCT_SOCKET") or None

    def connect(self, *, start: bool = True) -> Connection:
        """Raises NoDaemon when there is none and, with `start`, none can be had."""
        began = time.monotonic()
        while True:
            path, may_spawn = self._socket()
            connection = self.connect_to(path)
            if not connection and not self.foreign_socket:
                connection = self.connect_to_holder()
            if connection:
                return connection
            if not start:
                advice = "`appduct daemon start` starts one." if may_spawn else self._advice(may_spawn)
                raise NoDaemon(f"No daemon is running at {path}. {advice}")
            if time.monotonic() - began > (_START_SECONDS if may_spawn else _SUPERVISED_WAIT_SECONDS):
                raise NoDaemon(f"No daemon answers at {path}. {self._advice(may_spawn)}")
            if may_spawn and not self._is_held() and (connection := self._spawn(path)):
                return connection
            time.sleep(_POLL_SECONDS)

    def connect_to_holder(self) -> Connection | None:
        """The daemon that holds the state directory, even if `socketPath` has changed since it started."""
        path = self.state.last_socket_path()
        return self.connect_to(path) if path and is_locked(self.state.path) else None

    def connect_to(self, path: str) -> Connection | None:
        """A connection that a live daemon has answered on, or None."""
        try:
            connection = _dial(path)
            with ExitStack() as unless_answered:
                unless_answered.callback(connection.close)
                version = connection.request(DAEMON_HELLO).version
                unless_answered.pop_all()
        except (FileNotFoundError, ConnectionError, NoDaemon, ConnectionLost):
            return None
        except (OSError, NoAnswer) as error:
            cause = _cause_of(path, error) if isinstance(error, OSError) else error.message
            raise DaemonConnectionError("connection_error", f"Cannot use {path}. {cause}") from None
        if version != __version__ and (path, version) not in _versions_told:
            _versions_told.add((path, version))
            notice = f"appduct {__version__} is using a daemon of version {printable(version)}."
            self.warn(f"{notice} Run `appduct daemon restart` to make them the same.")
        return connection

    def warn(self, text: str) -> None:
        print(text, file=sys.stderr)

    def is_in_use(self) -> bool:
        """Whether someone uses appduct on this machine. Where a program is only deployed, nobody does."""
        is_asked_for = os.environ.get("APPDUCT") == "on" or self.foreign_socket or self.state.is_named
        return bool(is_asked_for) or self.state.exists()

    def mark_as_used(self) -> None:
        """Makes the state directory, by which an SDK knows that someone uses appduct here."""
        if not (self.foreign_socket or self.state.exists()):
            self.state.create()

    def stop_daemon(self) -> str:
        """Returns once it has gone, with word of what it could not save. Raises NoDaemon when none runs."""
        unsaved = ""
        # The daemon closes its callers' connections last, once its sessions are saved.
        with closing(self.connect(start=False)) as connection, suppress(ConnectionLost):
            connection.request(DAEMON_SHUTDOWN)
            unsaved = " ".join(connection.last_hints())
        # Bounded, since a supervisor may already have started the next daemon.
        deadline = time.monotonic() + _EXIT_SECONDS
        while not self.foreign_socket and is_locked(self.state.path) and time.monotonic() < deadline:
            time.sleep(0.01)
        return unsaved

    def _is_held(self) -> bool:
        return self.state.exists() and is_locked(self.state.path)

    def _socket(self) -> tuple[str, bool]:
        if self.foreign_socket:
            check_socket_path(self.foreign_socket)
            return self.foreign_socket, False
        self.state.check()
        config = self.state.read_config()
        path = config.get("socketPath")
        may_spawn = config.get("autoSpawn") is not False
        return self.state.socket_path(path if isinstance(path, str) else None), may_spawn

    def _spawn(self, path: str) -> Connection | None:
        """None when another daemon has the state directory, and is still starting or stopping."""
        complaint = self.spawn()
        connection = self.connect_to(path)
        if complaint and not connection:
            raise NoDaemon(f"The daemon did not start. {complaint}")
        return connection

    def spawn(self) -> str:
        """Starts a detached daemon, and returns what it wrote before it was ready or gave up."""
        self.state.create()
        return start_daemon(_start_command(self.state.path)).decode(errors="replace").strip()

    def _advice(self, may_spawn: bool) -> str:
        if self.foreign_socket:
            return "APPDUCT_SOCKET is set, so none was started. Start the service that owns it."
        if may_spawn:
            return f"One holds the state directory without serving it: see {self.state.file('daemon.log')}."
        return "`autoSpawn` is false, so none was started. Start its service, as with `supervisorctl start`."


def _cause_of(path: str, error: OSError) -> str:
    return f"{error.strerror}. {SANDBOXED}" if _is_sandboxed(path, error) else f"{error.strerror}."


def _is_sandboxed(path: str, error: OSError) -> bool:
    """Whether the refusal is one that the socket's own permissions do not explain."""
    if error.errno != errno.EACCES:
        return error.errno in (errno.EPERM, errno.EAFNOSUPPORT)
    try:
        os.stat(path)
    except OSError as unseen:
        return isinstance(unseen, FileNotFoundError)
    return os.access(path, os.W_OK)


def _start_command(state_dir: str) -> list[str]:
    from importlib.util import find_spec

    from appduct.system.programs import find_program

    if find_spec("appduct.daemon"):
        # -P keeps a project's own modules, in the current directory, out of the daemon.
        return [sys.executable, "-P", "-m", "appduct.daemon", state_dir]
    if command := find_program("appduct"):
        return [command, "daemon", "start", "--state-dir", state_dir]
    raise NoDaemon(
        "No daemon is running, and the command `appduct` is not on PATH. appduct-sdk has no daemon: "
        "install appduct in an environment of its own, as pipx does."
    )


def _dial(path: str) -> Connection:
    try:
        return Connection(dial(path, ANSWER_SECONDS))
    except TimeoutError:
        raise NoAnswer(SILENT) from None
