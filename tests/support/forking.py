"""Starts daemons and MCP servers without paying for their imports, which are most of a test's time.

Each is a process of its own that runs the installed script, forked from one that has done the imports.
Tests of starting, and whatever measures time or memory, use `subprocess.Popen`.
"""

import atexit
import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path

from tests.support.daemon import BIN, IS_WINDOWS, Process

_SCRIPTS = {BIN / name for name in ("appduct", "twistd")}
_OPTIONS = {"stdin", "stdout", "stderr", "cwd", "env"}


class Forker:
    """Call it as `subprocess.Popen`, which it falls back on where a fork would not be the same."""

    def __init__(self, *modules):
        self._modules, self._lock, self._channel = modules, threading.Lock(), None
        self._settings = _interpreter_settings(os.environ)

    def __call__(self, command, **options):
        if IS_WINDOWS:
            return Process(command, **options)
        settings = _interpreter_settings(options.get("env") or os.environ)
        if command[0] in _SCRIPTS and options.keys() <= _OPTIONS and settings == self._settings:
            return ForkedProcess(self, command, **options)
        return subprocess.Popen(command, **options)

    def ask(self, request, streams=()):
        with self._lock:
            if self._channel is None:
                self._start_nursery()
            line = json.dumps(request, default=os.fspath).encode() + b"\n"
            socket.send_fds(self._channel, [line[:1]], streams)
            self._channel.sendall(line[1:])
            with self._channel.makefile("rb") as answers:
                return json.loads(answers.readline())

    def _start_nursery(self):
        self._channel, theirs = socket.socketpair()
        with theirs:
            nursery = subprocess.Popen(
                [BIN / "python", "-m", "tests.support.nursery", str(theirs.fileno()), *self._modules],
                cwd=Path(__file__).parents[2],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        atexit.register(nursery.wait)
        atexit.register(self._channel.shutdown, socket.SHUT_WR)


class ForkedProcess:
    def __init__(self, forker, command, stdin=None, stdout=None, stderr=None, cwd=None, env=None):
        self._forker, self._lock, self.args, self.returncode = forker, threading.Lock(), command, None
        with ExitStack() as childs_ends:
            pairs = [_stream(*each, childs_ends) for each in enumerate([stdin, stdout, stderr])]
            (self.stdin, self.stdout, self.stderr), streams = zip(*pairs, strict=True)
            request = {"command": command, "cwd": os.path.abspath(cwd or "."), "env": dict(env or os.environ)}
            self.pid = forker.ask(request, streams)

    def poll(self):
        with self._lock:
            if self.returncode is None:
                self.returncode = self._forker.ask({"poll": self.pid})
        return self.returncode

    def wait(self, timeout=None):
        began = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() - began > timeout:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.005)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _interpreter_settings(env):
    """Python reads these only as it starts."""
    return {name: env[name] for name in env if name.startswith(("PYTHON", "LC_", "LANG", "TZ"))}


def _stream(number, wanted, childs_ends):
    """Our end of a standard stream, if it is a pipe, and the child's descriptor."""
    if wanted == subprocess.PIPE:
        reading, writing = os.pipe()
        ours, theirs = (writing, reading) if number == 0 else (reading, writing)
        childs_ends.callback(os.close, theirs)
        return open(ours, "wb" if number == 0 else "rb"), theirs
    if wanted == subprocess.DEVNULL:
        wanted = childs_ends.enter_context(open(os.devnull, "r+b"))  # noqa: SIM115 (the stack closes it)
    return None, number if wanted is None else wanted.fileno()


fork_daemon = Forker("twisted.scripts.twistd", "appduct.daemon.tap")
fork_mcp = Forker("appduct.cli.root", "appduct.cli.agents", "appduct.mcp.stdio", "appduct.mcp.tap")
