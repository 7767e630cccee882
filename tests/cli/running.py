"""Runs the real `appduct` program."""

import codecs
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from tests.support.daemon import BIN, PATIENCE_SECONDS, Process, eventually

APPDUCT = [BIN / "appduct"]

# A test run in a shell's background ignores Ctrl-C, and so would the commands that it starts.
if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def data(self):
        envelope = json.loads(self.out)
        assert (self.code, envelope["ok"]) == (0, True), self
        return envelope["data"]

    @property
    def error(self):
        envelope = json.loads(self.out)
        assert envelope["ok"] is False and self.err == "", self
        return envelope["error"]


def appduct(*words, program=APPDUCT, input=b"", **options):
    done = subprocess.run(
        [*program, *map(os.fspath, words)],
        input=input,
        capture_output=True,
        timeout=4 * PATIENCE_SECONDS,
        **options,
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


class Background:
    """A command that runs while the test goes on. Its output goes to files, unless `options` differ."""

    def __init__(self, *words, **options):
        self._directory = tempfile.TemporaryDirectory()
        self._out, self._err = (Path(self._directory.name, name) for name in ("out", "err"))
        with self._out.open("wb") as out, self._err.open("wb") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            self.process = Process([*APPDUCT, *words], **streams | options)

    @property
    def out(self):
        return self._out.read_bytes().rpartition(b"\n")[0].decode()

    @property
    def err(self):
        return self._err.read_text("utf-8")

    def finish(self, how=None):
        if how:
            self.process.send_signal(how)
        code = self.process.wait(PATIENCE_SECONDS)
        return Outcome(code, self._out.read_bytes().decode(), self.err)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self.process, self._directory:
            self.process.kill()


class Terminal:
    """A pseudo-terminal. Give `device` to a command as one of its streams."""

    def __init__(self, columns=80):
        self._columns = columns

    def __enter__(self):
        self._screen, self.device = os.openpty()
        self.resize(self._columns)
        os.set_blocking(self._screen, False)
        self.text, self._decode = "", codecs.getincrementaldecoder("utf-8")().decode
        return self

    def __exit__(self, *exception):
        os.close(self._screen)
        os.close(self.device)

    def type(self, keys):
        os.write(self._screen, keys)

    def resize(self, columns, rows=24):
        import termios

        termios.tcsetwinsize(self.device, (rows, columns))

    @property
    def lines(self):
        """What has been read so far, without its colours."""
        return click.unstyle(self.text).splitlines()

    def wait_for(self, expected):
        def is_shown():
            try:
                self.text += self._decode(os.read(self._screen, 65536))
            except BlockingIOError:
                return expected in self.text
            return False

        eventually(is_shown)
        return self.text
