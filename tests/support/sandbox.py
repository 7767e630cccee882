"""`sandbox.py CALL ERRNO COMMAND…` runs a command whose `socket` or `connect` calls seccomp makes fail."""

import ctypes
import errno
import os
import platform
import struct
import sys

_CALLS = {"x86_64": {"socket": 41, "connect": 42}, "aarch64": {"socket": 198, "connect": 203}}
IS_POSSIBLE = sys.platform == "linux" and platform.machine() in _CALLS

_LOAD, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_FAIL, _ALLOW = 0x0005_0000, 0x7FFF_0000
_NO_NEW_PRIVILEGES, _SET_SECCOMP, _FILTER = 38, 22, 2


def sandboxed(call, error, *command):
    return [sys.executable, __file__, call, error, *command]


def _deny(call, error):
    steps = [
        (_LOAD, 0, 0, 0),
        (_JUMP_IF_EQUAL, 0, 1, _CALLS[platform.machine()][call]),
        (_RETURN, 0, 0, _FAIL | getattr(errno, error)),
        (_RETURN, 0, 0, _ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert (
        prctl(_SET_SECCOMP, ctypes.c_ulong(_FILTER), struct.pack("HP", len(steps), ctypes.addressof(code)))
        == 0
    )


if __name__ == "__main__":
    _deny(*sys.argv[1:3])
    os.execvp(sys.argv[3], sys.argv[3:])
