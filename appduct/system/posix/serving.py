"""Listening, signals and limits on Linux and macOS."""

import fcntl
import grp
import os
import pwd
import resource
import select
import signal
import socket
import stat
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

assert sys.platform != "win32"

SELECT_TAKES_512_SOCKETS = False
TWISTD_CAN_FORK = True
# As `ulimit -f` does. Writing far into an empty file then tests that, and costs nothing.
CAN_LIMIT_FILE_SIZE = True

# macOS reports no hard limit, and then refuses anything above one of these.
_CEILINGS = (1024 * 1024, 65536, 24576, 10240)
_SO_NETNS_COOKIE = 71
_HANDLED_SIGNALS = {signal.SIGTERM, signal.SIGINT, signal.SIGHUP}

steady_seconds = time.monotonic
read_at, write_at = os.pread, os.pwrite


def flush_to_disk(descriptor: int) -> None:
    # On macOS, fsync leaves the data in the drive's own cache.
    if hasattr(fcntl, "F_FULLFSYNC"):
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


def install_reactor() -> Any:
    """Twisted's default on macOS is select, which fails past 1,024 descriptors."""
    if hasattr(select, "kqueue"):
        from twisted.internet import kqreactor

        kqreactor.install()
    from twisted.internet import reactor

    return reactor


def listen_tcp(host: str, port: int, backlog: int) -> socket.socket:
    """A listening socket whose port no other program can share."""
    dual = host == "::" and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=backlog, dualstack_ipv6=dual)
    except OSError as error:
        # Python adds the address to the cause.
        raise OSError(error.errno, str(error.strerror).partition(" (while attempting")[0]) from None


def listen_for_callers(
    reactor: Any, path: str, group: str | int | None, backlog: int, callers: object, guard: object
) -> Any:
    """Twisted's port for the control socket. Raises OSError, which names the next step.

    Where any user could connect, `guard` is given an `Endpoint`, and makes a factory that demands its proof.
    """
    from twisted.internet.error import CannotListenError

    umask = os.umask(0o177)
    try:
        _remove_dead_socket(path)
        port = reactor.listenUNIX(path, callers, backlog=backlog, mode=0o600)
    except (OSError, CannotListenError) as error:
        cause = error.socketError if isinstance(error, CannotListenError) else error
        raise OSError(f"{cause.strerror or cause}. Check `socketPath`") from None
    finally:
        os.umask(umask)
    if group is not None:
        try:
            os.chown(path, -1, _group_id(group))
        except (OSError, LookupError) as error:
            os.unlink(path)
            raise OSError(f"it cannot be given to `socketGroup` ({error})") from None
        os.chmod(path, 0o660)
    return port


def group_problem(group: str | int, *, is_for_this_user: bool) -> str | None:
    """Why `listen_for_callers` could not give its socket to that group."""
    try:
        number = _group_id(group)
    except LookupError as error:
        return str(error)
    may_give = os.geteuid() == 0 or number in (os.getegid(), *os.getgroups())
    return f"this user is not in the group {group!r}" if is_for_this_user and not may_give else None


def _group_id(group: str | int) -> int:
    """As for chown, digits are a number unless a group has them as its name."""
    with suppress(KeyError):
        return group if isinstance(group, int) else grp.getgrnam(group).gr_gid
    if str(group).isdecimal() and int(group) < 2**32 - 1:
        return int(group)
    raise LookupError(f"this machine has no group {group!r}")


def _remove_dead_socket(path: str) -> None:
    with suppress(FileNotFoundError), socket.socket(socket.AF_UNIX) as probe:
        if not stat.S_ISSOCK(os.lstat(path).st_mode):
            raise OSError("something that is not a socket is there")
        # The daemon of another state directory may have been given the same `socketPath`.
        probe.setblocking(False)
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            os.unlink(path)
        else:
            raise OSError("another program is listening there")


def user_at(connection: socket.socket) -> str | None:
    """The user at the other end of the control socket, by name or else by number."""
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


def shares_loopback(connection: socket.socket) -> bool:
    """Linux puts both ends of a Unix connection in the caller's network namespace, and from 5.14 names it."""
    if sys.platform == "linux":
        with suppress(OSError), socket.socket(socket.AF_UNIX) as own:
            cookie = socket.SOL_SOCKET, _SO_NETNS_COOKIE, 8
            return own.getsockopt(*cookie) == connection.getsockopt(*cookie)
    return True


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


def on_reload_signal(reload: Callable[[], object]) -> None:
    signal.signal(signal.SIGHUP, lambda *_: reload())
