"""A command's output, and PowerShell. `posix.terminal` says what each name is for."""

import ctypes
import errno
import io
import msvcrt
import os
import re
import sys
import time
from ctypes import c_void_p
from ctypes.wintypes import DWORD
from typing import Any

assert sys.platform == "win32"

from appduct.system.windows.api import declare, kernel32

SHELL = "powershell"
THROUGH_A_PIPE = "| more"

_UNDERSTANDS_ESCAPES = 4
_PIPE_FACTS = 24
_PIPE_IS_CLOSING = 4

_get_console_mode = declare(kernel32.GetConsoleMode, c_void_p, c_void_p)
_set_console_mode = declare(kernel32.SetConsoleMode, c_void_p, DWORD)


def shell_word(text: str) -> str:
    if re.fullmatch(r"[\w/\\][\w./:\\+-]*", text, re.ASCII):
        return text
    # PowerShell takes curly quotes for straight ones.
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


class _Redirected(io.FileIO):
    """A file, a pipe or NUL."""

    def isatty(self) -> bool:
        """Windows would say that NUL is a terminal."""
        return False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise


def prepare_output() -> None:
    """Lets a console show colours. Anything else gets UTF-8 with LF, and not the code page with CRLF."""
    for name, descriptor in ("stdout", 1), ("stderr", 2):
        stream = getattr(sys, name)
        if stream is None or stream is not getattr(sys, f"__{name}__"):
            continue
        handle, mode = msvcrt.get_osfhandle(descriptor), DWORD()
        if _get_console_mode(handle, ctypes.byref(mode)):
            _set_console_mode(handle, mode.value | _UNDERSTANDS_ESCAPES)
        else:
            binary = io.BufferedWriter(_Redirected(descriptor, "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(binary, "utf-8", "backslashreplace", "\n", True))


def wait_until_unread(pipe: int) -> None:
    query = declare(ctypes.WinDLL("ntdll").NtQueryInformationFile, *[c_void_p] * 3, DWORD, DWORD)
    status, facts = (c_void_p * 2)(), (DWORD * 10)()
    # The ninth fact is the pipe's state. A query that fails leaves it at 0.
    while facts[8] != _PIPE_IS_CLOSING:
        time.sleep(0.2)
        query(msvcrt.get_osfhandle(pipe), status, facts, ctypes.sizeof(facts), _PIPE_FACTS)
