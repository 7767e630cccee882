"""Other people's programs on Linux and macOS."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any

assert sys.platform != "win32"

# Where browsers are installed that are not on PATH, in the order in which we take them.
INSTALLED_BROWSERS = [
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    "/Applications/Firefox.app/Contents/MacOS/firefox",
]
# Where Android Studio puts the SDK.
ANDROID_HOMES = ["~/Library/Android/sdk", "~/Android/Sdk"]
# Options of `Popen`, for a program that our Ctrl-C must not reach.
APART: dict[str, Any] = {"start_new_session": True}


def file_names_of(command: str) -> list[str]:
    return [command]


def kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    """The process was started with `APART`."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


def is_root() -> bool:
    return os.geteuid() == 0
