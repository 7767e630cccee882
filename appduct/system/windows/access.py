"""Access control lists: reading who may use a file, and making one that names this user alone."""

import _winapi
import ctypes
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_void_p, c_wchar_p
from ctypes.wintypes import DWORD
from functools import cache

assert sys.platform == "win32"

from appduct.system.windows.api import advapi32, declare, failure, kernel32

# SYSTEM and Administrators are as root is elsewhere. The other two stand for a file's own owner.
_TRUSTED = {"S-1-5-18", "S-1-5-32-544", "S-1-3-0", "S-1-3-4"}
_EVERYONE = "S-1-1-0"
# To write, append, delete it or what is in it, change its list or its owner; and the two generic rights.
WRITING = 0x2 | 0x4 | 0x10000 | 0x40 | 0x40000 | 0x80000 | 0x40000000 | 0x10000000
READING = 0x1 | 0x80000000

_FILE_OBJECT = _TOKEN_USER = 1
_TOKEN_QUERY = 8
_OWNER, _LIST, _NOT_INHERITED = 0x1, 0x4, 0x80000000
_ALLOWS, _ALLOWS_IF = 0, 9

_free = declare(kernel32.LocalFree, c_void_p, returns=c_void_p)
_open_token = declare(advapi32.OpenProcessToken, c_void_p, DWORD, c_void_p)
_read_token = declare(advapi32.GetTokenInformation, c_void_p, DWORD, c_void_p, DWORD, c_void_p)
_sid_to_text = declare(advapi32.ConvertSidToStringSidW, c_void_p, c_void_p)
_parse_descriptor = declare(
    advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW, c_wchar_p, DWORD, c_void_p, c_void_p
)
_list_of = declare(advapi32.GetSecurityDescriptorDacl, *[c_void_p] * 4)
_entry_of = declare(advapi32.GetAce, c_void_p, DWORD, c_void_p)
_get_security = declare(advapi32.GetNamedSecurityInfoW, c_wchar_p, DWORD, DWORD, *[c_void_p] * 5)
_set_security = declare(advapi32.SetNamedSecurityInfoW, c_wchar_p, DWORD, DWORD, *[c_void_p] * 4)
_user_name = declare(advapi32.GetUserNameW, c_wchar_p, c_void_p)


@cache
def own_sid() -> str:
    token, user = c_void_p(), (c_void_p * 32)()
    if not _open_token(_winapi.GetCurrentProcess(), _TOKEN_QUERY, byref(token)):
        raise failure()
    with ExitStack() as closing:
        closing.callback(_winapi.CloseHandle, token.value or 0)
        if not _read_token(token, _TOKEN_USER, user, ctypes.sizeof(user), byref(DWORD())):
            raise failure()
    return _text_of(user[0])


@cache
def own_name() -> str | None:
    name = ctypes.create_unicode_buffer(257)
    return name.value if _user_name(name, byref(DWORD(len(name)))) else None


@contextmanager
def owner_alone(*, is_inherited: bool = False) -> Iterator[c_void_p]:
    """A security descriptor that takes nothing from the directory above."""
    descriptor = c_void_p()
    text = f"D:P(A;{'OICI' if is_inherited else ''};FA;;;{own_sid()})"
    if not _parse_descriptor(text, 1, byref(descriptor), None):
        raise failure()
    try:
        yield descriptor
    finally:
        _free(descriptor)


def restrict_directory(path: str) -> None:
    """What is made in it later inherits the list, as SQLite's files and the logs do."""
    entries = c_void_p()
    with owner_alone(is_inherited=True) as descriptor:
        _list_of(descriptor, byref(DWORD()), byref(entries), byref(DWORD()))
        if code := _set_security(path, _FILE_OBJECT, _LIST | _NOT_INHERITED, None, None, entries, None):
            raise failure(path, code)


def is_owned_by_a_stranger(path: str) -> bool:
    with _security_of(path) as (owner, _):
        return bool(owner.value) and _is_a_stranger(_text_of(owner))


def strangers_with(rights: int, path: str) -> list[str]:
    """The other users and groups that have any of these rights, on it or on what is made in it."""
    with _security_of(path) as (_, entries):
        if not entries.value:
            return [_EVERYONE]
        found, entry = [], c_void_p()
        for index in range(struct.unpack("4xH", ctypes.string_at(entries, 6))[0]):
            if not (_entry_of(entries, index, byref(entry)) and entry.value):
                raise failure(path)
            kind, granted = struct.unpack("B3xI", ctypes.string_at(entry, 8))
            if kind in (_ALLOWS, _ALLOWS_IF) and granted & rights:
                found.append(_text_of(entry.value + 8))
    return [sid for sid in dict.fromkeys(found) if _is_a_stranger(sid)]


def _is_a_stranger(sid: str) -> bool:
    return sid != own_sid() and sid not in _TRUSTED


@contextmanager
def _security_of(path: str) -> Iterator[tuple[c_void_p, c_void_p]]:
    owner, entries, whole = c_void_p(), c_void_p(), c_void_p()
    wanted = byref(owner), None, byref(entries), None, byref(whole)
    if code := _get_security(path, _FILE_OBJECT, _OWNER | _LIST, *wanted):
        raise failure(path, code)
    try:
        yield owner, entries
    finally:
        _free(whole)


def _text_of(sid: c_void_p | int | None) -> str:
    text = c_wchar_p()
    if not _sid_to_text(sid, byref(text)):
        raise failure()
    try:
        return str(text.value)
    finally:
        _free(text)
