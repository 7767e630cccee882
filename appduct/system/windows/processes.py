"""Other processes, and starting a daemon that outlives this one."""

import _winapi
import ctypes
import os
import sys
from contextlib import suppress
from ctypes import c_void_p
from ctypes.wintypes import DWORD, MAX_PATH, WCHAR

assert sys.platform == "win32"

from appduct.system.windows.api import declare, failure, kernel32

# The daemon's standard error may be held open by a venv's launcher too, so this stands for its end.
_READY = b"\0"
# This ends at once. The daemon is then no descendant of its starter, whose whole tree may be ended.
_GO_BETWEEN = """
import subprocess, sys
subprocess.Popen(sys.argv[1:], stdin=0, stdout=1, stderr=2, creationflags=subprocess.CREATE_NO_WINDOW)
"""
_ALL_PROCESSES = 2


class _ProcessEntry(ctypes.Structure):
    _fields_ = (
        ("size", DWORD),
        ("usage", DWORD),
        ("pid", DWORD),
        ("heap", c_void_p),
        ("module", DWORD),
        ("threads", DWORD),
        ("parent", DWORD),
        ("priority", DWORD),
        ("flags", DWORD),
        ("program", WCHAR * MAX_PATH),
    )


_take_snapshot = declare(kernel32.CreateToolhelp32Snapshot, DWORD, DWORD, returns=c_void_p)
_first_process = declare(kernel32.Process32FirstW, c_void_p, c_void_p)
_next_process = declare(kernel32.Process32NextW, c_void_p, c_void_p)


def is_running(pid: int) -> bool:
    try:
        process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
    except OSError as error:
        return isinstance(error, PermissionError)
    try:
        return _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
    finally:
        _winapi.CloseHandle(process)


def parent_pids() -> dict[int, int]:
    snapshot, entry = _take_snapshot(_ALL_PROCESSES, 0), _ProcessEntry(ctypes.sizeof(_ProcessEntry))
    if snapshot == c_void_p(-1).value:
        raise failure()
    parents: dict[int, int] = {}
    while (_next_process if parents else _first_process)(snapshot, ctypes.byref(entry)):
        parents[entry.pid] = entry.parent
    _winapi.CloseHandle(snapshot)
    return parents


def starter_pid(parents: dict[int, int]) -> int:
    # A venv's python.exe is a launcher, which runs the real one as its child.
    is_launched = sys.prefix != sys.base_prefix
    return parents.get(os.getppid(), os.getppid()) if is_launched else os.getppid()


def start_daemon(command: list[str]) -> bytes:
    import subprocess

    def start(flags: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GO_BETWEEN, os.path.abspath(command[0]), *command[1:]],
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # A directory that a process is in cannot be deleted.
            cwd=os.environ.get("SYSTEMROOT"),
            env={**os.environ, "PYTHONIOENCODING": "utf-8"},
            creationflags=subprocess.CREATE_NO_WINDOW | flags,
        )

    try:
        started = start(subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:
        # This process is in a job that lets nothing leave it.
        started = start(0)
    written = b""
    with started:
        while started.stderr and _READY not in written and (data := started.stderr.read(4096)):
            written += data
    return written.partition(_READY)[0]


def leave_starter() -> None:
    """`start_daemon` has seen to it."""


def release_starter() -> None:
    with open(os.devnull, "wb") as nowhere:
        with suppress(OSError):  # The starter may have been interrupted.
            os.write(sys.stderr.fileno(), _READY)
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
