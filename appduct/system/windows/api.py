"""Calls into Windows' own libraries."""

import ctypes
import sys
from collections.abc import Callable
from typing import Any

assert sys.platform == "win32"

# Our own instances, since `ctypes.windll` shares each function's declaration with the app.
kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
advapi32 = ctypes.WinDLL("advapi32", use_last_error=True)


def declare(function: Any, *parameters: type, returns: type | None = ctypes.c_int) -> Callable[..., Any]:
    function.argtypes, function.restype = parameters, returns
    return function  # type: ignore[no-any-return]


def failure(path: str | None = None, code: int | None = None) -> OSError:
    """The error of the last call, or of `code`, as the subclass that Python would raise for it."""
    code = code or ctypes.get_last_error()
    return OSError(None, ctypes.FormatError(code).strip().rstrip("."), path, code)
