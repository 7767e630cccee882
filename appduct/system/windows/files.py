"""Private files, and the lock."""

import ctypes
import msvcrt
import os
import sys
import time
from contextlib import suppress
from ctypes import c_void_p, c_wchar_p
from ctypes.wintypes import BOOL, DWORD

assert sys.platform == "win32"

from appduct.system.windows import access
from appduct.system.windows.api import declare, failure, kernel32

_READ, _WRITE = 0x80000000, 0x40000000
_UNSHARED, _SHARE_ALL = 0, 7
_CREATE_NEW, _CREATE_ALWAYS, _OPEN_EXISTING, _OPEN_ALWAYS = 1, 2, 3, 4
_SHARING_VIOLATION = 32
_NO_HANDLE = c_void_p(-1).value
_REPLACE_ATTEMPTS = 20

_create_directory = declare(kernel32.CreateDirectoryW, c_wchar_p, c_void_p)
_create_file = declare(
    kernel32.CreateFileW, c_wchar_p, DWORD, DWORD, c_void_p, DWORD, DWORD, c_void_p, returns=c_void_p
)


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("size", DWORD), ("descriptor", c_void_p), ("is_handle_inherited", BOOL))


def _attributes(descriptor: c_void_p) -> object:
    return ctypes.pointer(_SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False))


def open_private(path: str, flags: int) -> int:
    """The file is binary, and can be moved or deleted while it is open, as on other systems."""
    return _open(path, flags, _SHARE_ALL)


def _open(path: str, flags: int, sharing: int) -> int:
    rights = _READ | _WRITE if flags & os.O_RDWR else _WRITE if flags & os.O_WRONLY else _READ
    if not flags & os.O_CREAT:
        creation = _OPEN_EXISTING
    else:
        creation = (
            _CREATE_NEW if flags & os.O_EXCL else _CREATE_ALWAYS if flags & os.O_TRUNC else _OPEN_ALWAYS
        )
    with access.owner_alone() as descriptor:
        handle = _create_file(path, rights, sharing, _attributes(descriptor), creation, 0, None)
        if handle == _NO_HANDLE:
            raise failure(path)
    return msvcrt.open_osfhandle(handle, flags & os.O_APPEND | os.O_NOINHERIT)


def make_directory(path: str) -> None:
    if os.path.isdir(path):
        return
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with access.owner_alone(is_inherited=True) as descriptor:
        if not _create_directory(path, _attributes(descriptor)):
            error = failure(path)
            if not os.path.isdir(path):
                raise error


def make_directory_private(path: str) -> None:
    if access.strangers_with(access.READING | access.WRITING, path):
        access.restrict_directory(path)


def is_another_users(path: str, status: os.stat_result) -> bool:
    return access.is_owned_by_a_stranger(path)


def fix_for_writable_directory(path: str, status: os.stat_result) -> str | None:
    return _removal(path, access.strangers_with(access.WRITING, path), "(OI)(CI)F")


def fix_for_open_file(path: str, status: os.stat_result) -> str | None:
    return _removal(path, access.strangers_with(access.READING | access.WRITING, path), "F")


def _removal(path: str, strangers: list[str], rights: str) -> str | None:
    if not strangers:
        return None
    quoted = "'{}'".format(path.replace("'", "''"))
    others = " ".join(f"'*{sid}'" for sid in strangers)
    return f"`icacls {quoted} /inheritance:r /grant:r '*{access.own_sid()}:{rights}' /remove:g {others}`"


def publish_file(draft: str, path: str, overwrite: bool) -> None:
    # Windows refuses while any program has either file open, as a virus scanner has for a moment.
    publish = os.replace if overwrite else os.rename
    for _ in range(_REPLACE_ATTEMPTS):
        with suppress(PermissionError):
            return publish(draft, path)
        time.sleep(0.05)
    return publish(draft, path)


# To hold the lock is to have its file open, unshared. Windows closes it however the daemon ends.


def try_lock(directory: str) -> int | None:
    lock = _open_lock(directory, os.O_CREAT | os.O_RDWR, _UNSHARED)
    if lock is not None:
        # Callers trust this file while the lock is held, and one that a killed daemon left names a dead port.
        with suppress(OSError):
            os.unlink(os.path.join(directory, "daemon.sock"))
    return lock


def is_locked(directory: str) -> bool:
    try:
        descriptor = _open_lock(directory, os.O_RDONLY, _SHARE_ALL)
    except FileNotFoundError:
        return False
    if descriptor is not None:
        os.close(descriptor)
    return descriptor is None


def is_still_locked(directory: str, lock: int) -> bool:
    """Windows lets nobody delete the lock's file, or move its directory."""
    return True


def _open_lock(directory: str, flags: int, sharing: int) -> int | None:
    try:
        return _open(os.path.join(directory, "daemon.lock"), flags, sharing)
    except PermissionError as error:
        if error.winerror == _SHARING_VIOLATION:
            return None
        raise
