"""Listening, the console's events and limits on Windows. `posix.serving` says what each name is for."""

import ctypes
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from ctypes.wintypes import BOOL, DWORD
from typing import Any

assert sys.platform == "win32"

from appduct.system import loopback
from appduct.system.windows import access
from appduct.system.windows.api import declare, kernel32

SELECT_TAKES_512_SOCKETS = True
TWISTD_CAN_FORK = False
CAN_LIMIT_FILE_SIZE = False

_LOG_OFF_EVENT = 5
_ConsoleHandler = ctypes.WINFUNCTYPE(BOOL, DWORD)
_set_console_handler = declare(kernel32.SetConsoleCtrlHandler, _ConsoleHandler, BOOL)
# Windows holds only their addresses.
_console_handlers: list[object] = []

# Before Python 3.13, `time.monotonic` moves in steps of 16 ms.
steady_seconds = time.perf_counter
flush_to_disk = os.fsync


def read_at(descriptor: int, length: int, offset: int) -> bytes:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.read(descriptor, length)


def write_at(descriptor: int, data: bytes, offset: int) -> int:
    os.lseek(descriptor, offset, os.SEEK_SET)
    return os.write(descriptor, data)


def install_reactor() -> Any:
    from twisted.internet import reactor

    return reactor


def listen_tcp(host: str, port: int, backlog: int) -> socket.socket:
    with ExitStack() as unless_done:
        listening = unless_done.enter_context(
            socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        )
        # Without it, a program that asks for SO_REUSEADDR can bind the same port and take its connections.
        listening.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
        if host == "::" and socket.has_dualstack_ipv6():
            listening.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        listening.bind((host, port))
        listening.listen(backlog)
        unless_done.pop_all()
    return listening


def listen_for_callers(
    reactor: Any,
    path: str,
    group: str | int | None,
    backlog: int,
    callers: object,
    guard: Callable[[loopback.Endpoint], object],
) -> Any:
    with listen_tcp(loopback.HOST, 0, backlog) as listening:
        listening.setblocking(False)
        gate = guard(loopback.Endpoint.new(listening.getsockname()[1]))
        return reactor.adoptStreamPort(listening.fileno(), listening.family, gate)


def user_at(connection: socket.socket) -> str | None:
    """The caller has proved that it read a file which only this user can."""
    return access.own_name()


def group_problem(group: str | int, *, is_for_this_user: bool) -> str | None:
    return "Windows has no such groups"


def shares_loopback(connection: socket.socket) -> bool:
    """The caller came over it."""
    return True


def raise_open_file_limit() -> int:
    """The C runtime's, which is fixed."""
    return 8192


def hold_signals(reactor: Any) -> None:
    """From now on Ctrl-C, Ctrl-Break and closing the console each stop the reactor, once it runs."""

    def stop() -> None:
        from twisted.internet.error import ReactorNotRunning

        with suppress(ReactorNotRunning):
            reactor.stop()

    def on_event(event: int) -> bool:
        # Only a service hears of a log-off, and then of any user's.
        if event != _LOG_OFF_EVENT:
            reactor.callFromThread(stop)
            # After any other event, Windows ends the process as soon as this returns.
            while event not in (signal.CTRL_C_EVENT, signal.CTRL_BREAK_EVENT):
                time.sleep(1)
        return True

    _console_handlers.append(handler := _ConsoleHandler(on_event))
    _set_console_handler(handler, True)


def ignore_signals() -> None:
    """The handler of `hold_signals` already does."""


def on_reload_signal(reload: Callable[[], object]) -> None:
    """There is none. `appduct daemon reload` does the same."""
