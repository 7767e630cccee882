"""Stand-ins for Windows programs, and a real console to run a command in."""

import subprocess
import sys
from pathlib import Path

from distlib.scripts import ScriptMaker

from tests.support.daemon import BIN, PATIENCE_SECONDS

# Spaces, another script, and what a shell would act on.
ODD_NAME = "мой 店 & 'app'"

_SHOW_SCREEN = """
import ctypes, msvcrt, os, subprocess, sys
console = os.open("CONOUT$", os.O_RDWR)
code = subprocess.run(sys.argv[1:], stdout=console, stderr=console).returncode
text, handle = ctypes.create_unicode_buffer(4000), ctypes.c_void_p(msvcrt.get_osfhandle(console))
ctypes.windll.kernel32.ReadConsoleOutputCharacterW(handle, text, 3999, 0, ctypes.byref(ctypes.c_ulong()))
sys.stdout.buffer.write(text.value.encode())
sys.exit(code)
"""


def make_exe(path, code):
    """An .exe that runs this Python code."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = path.with_suffix(".py")
    source.write_text(f"#!python\n{code}", "utf-8")
    maker = ScriptMaker(str(path.parent), str(path.parent))
    maker.force = maker.clobber = True
    assert maker.make(source.name) == [str(Path(path))]


def on_a_console(*words):
    """The command's exit code, and the words that it left on the screen."""
    done = subprocess.run(
        [sys.executable, "-c", _SHOW_SCREEN, BIN / "appduct", *words],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        creationflags=subprocess.CREATE_NO_WINDOW,
        timeout=4 * PATIENCE_SECONDS,
    )
    assert done.stderr == b"", done.stderr.decode()
    return done.returncode, " ".join(done.stdout.decode().split())
