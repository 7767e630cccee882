"""Starts the person's own browser, or a headless one."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable, quoted
from appduct.system.foreground import WAIT_STEP_SECONDS
from appduct.system.programs import APART, INSTALLED_BROWSERS, find_program

_SETTING = "APPDUCT_BROWSER"
_KNOWN = (
    *("chromium", "chromium-browser", "google-chrome", "google-chrome-stable"),
    *("microsoft-edge", "microsoft-edge-stable", "firefox", "firefox-esr"),
    *INSTALLED_BROWSERS,
)


def open_for_a_person(url: str) -> "subprocess.Popen[bytes]":
    """It fails if there is no browser. It can neither write into our output nor end with our Ctrl-C."""
    # The URL may hold a token, and other users can read a process's arguments.
    script = "import os, sys, webbrowser; sys.exit(not webbrowser.open(os.environ.pop('APPDUCT_URL')))"
    nothing = subprocess.DEVNULL
    return subprocess.Popen(
        [sys.executable, "-I", "-c", script],
        env=os.environ | {"APPDUCT_URL": url},
        stdin=nothing,
        stdout=nothing,
        stderr=nothing,
        **APART,
    )


def private_way_to(url: str, opener: str) -> str:
    """What to open for a URL with a token in it, given a private file that leads there.

    A browser's arguments are public, so it gets the file. On macOS before Python 3.14 the file would go to
    whatever edits HTML, but a URL goes to the browser through AppleScript, and is in nobody's arguments.
    """
    uses_applescript = sys.platform == "darwin" and not os.environ.get("BROWSER")
    return url if uses_applescript and sys.version_info < (3, 14) else Path(opener).as_uri()


class Window:
    """A tab in the person's browser, which is theirs to close."""

    def __init__(self, url: str) -> None:
        self._opener = open_for_a_person(url)

    def failure(self) -> str | None:
        return (
            "No browser could be opened. With no display, use a headless one."
            if self._opener.poll()
            else None
        )

    def close(self) -> None:
        self._opener.poll()


class Headless:
    """A browser with an empty profile. Both end with `close`, or with this process."""

    def __init__(self, url: str) -> None:
        self._path = _find()
        command = [sys.executable, "-P", "-m", "appduct.pairing.browser_keeper", self._path, url]
        pipe, nothing = subprocess.PIPE, subprocess.DEVNULL
        self._keeper = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nothing, **APART)

    def failure(self) -> str | None:
        if self._keeper.poll() is None:
            return None
        said = printable(self._keeper.communicate()[0].decode(errors="replace").strip())
        return f"The browser, {printable(self._path)}, has exited." + (
            f" It last said: {said}" if said else ""
        )

    def wait(self) -> None:
        while self._keeper.poll() is None:
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(WAIT_STEP_SECONDS)

    def close(self) -> None:
        if self._keeper.stdout and not self._keeper.stdout.closed:
            self._keeper.communicate()


Browser = Headless | Window


def _find() -> str:
    named = os.environ.get(_SETTING)
    if path := next(filter(None, map(find_program, [named] if named else _KNOWN)), None):
        return path
    if named:
        raise AppductError("delivery_error", f"{_SETTING} is {quoted(named)}, which is no program.")
    message = f"No Chromium, Chrome, Edge or Firefox was found. Install one, or set {_SETTING} to its path."
    raise AppductError("delivery_error", message)
