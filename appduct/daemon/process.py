"""The settings of the daemon's process. This loads no Twisted, so a command can check the config cheaply."""

import gc
import os
import pwd
import resource
import select
import signal
import socket
import struct
import sys
from contextlib import suppress
from typing import Any

from appduct.core.config import Config, parse_config
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, read_json_object

# macOS reports no hard limit, and then refuses anything above one of these.
_CEILINGS = (1024 * 1024, 65536, 24576, 10240)
_HANDLED_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}


def load_config(state: StateDir) -> Config:
    return read_config_file(state.file("config.json"))


def read_config_file(path: str) -> Config:
    try:
        return parse_config(read_json_object(path) or {})
    except ValueError as error:
        raise AppductError("validation_error", f"{path} is invalid: {error}.") from None


def install_reactor() -> Any:
    """Twisted's default on macOS is select, which fails past 1,024 descriptors."""
    if hasattr(select, "kqueue"):
        from twisted.internet import kqreactor

        kqreactor.install()
    from twisted.internet import reactor

    return reactor


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


def user_at(connection: socket.socket) -> str | None:
    """The user at the other end of a Unix socket, by name or else by number."""
    # Linux's `struct ucred` and the BSDs' `struct xucred` both have the uid second.
    if sys.platform == "linux":
        level, option = socket.SOL_SOCKET, socket.SO_PEERCRED
    else:
        level, option = 0, socket.LOCAL_PEERCRED
    try:
        _, uid = struct.unpack_from("II", connection.getsockopt(level, option, 128))
    except OSError:
        return None
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def raise_open_file_limit() -> int:
    """Raises the limit as far as it may go, and returns it."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in _CEILINGS if hard == resource.RLIM_INFINITY else [hard]:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return max(soft, wanted)
    return soft


def hold_signals(reactor: Any) -> None:
    """Until the reactor handles them they would kill, and lose what the start has loaded."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _HANDLED_SIGNALS)
    reactor.callWhenRunning(signal.pthread_sigmask, signal.SIG_UNBLOCK, _HANDLED_SIGNALS)


def ignore_signals() -> None:
    """The reactor cannot be stopped twice, and a stop takes a few seconds at most."""
    for number in _HANDLED_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def settle_memory() -> None:
    # What exists once the daemon is up stays for good, so collections need not pause to look at it.
    gc.collect()
    gc.freeze()
    # glibc hands large blocks back to the kernel until it has seen a larger one freed (mallopt(3)).
    # Faulting those pages in again for each large frame would double its cost.
    bytes(4 * 1024 * 1024)
