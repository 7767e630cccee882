"""Other people's programs on Windows. `posix.programs` says what each name is for."""

import os
import subprocess
import sys
from typing import Any

assert sys.platform == "win32"

INSTALLED_BROWSERS = [
    os.path.expandvars(rf"%{place}%\{program}")
    for program in (
        r"Chromium\Application\chrome.exe",
        r"Google\Chrome\Application\chrome.exe",
        r"Microsoft\Edge\Application\msedge.exe",
        r"Mozilla Firefox\firefox.exe",
    )
    for place in ("ProgramFiles", "ProgramFiles(x86)", "LocalAppData")
]
ANDROID_HOMES = [os.path.expandvars(r"%LocalAppData%\Android\Sdk")]
# It gets a console of its own, with no window.
APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NO_WINDOW}


def file_names_of(command: str) -> list[str]:
    endings = (".exe", ".cmd", ".bat")
    return [command] if command.lower().endswith(endings) else [command + each for each in endings]


def kill_with_children(process: "subprocess.Popen[bytes]") -> None:
    taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
    subprocess.run([taskkill, "/f", "/t", "/pid", str(process.pid)], capture_output=True, **APART)


def is_root() -> bool:
    return False
