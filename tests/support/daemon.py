"""A real daemon in its own process, and a plain JSON-RPC caller for it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

from tests.support import windows

# Where the tests run on appduct-sdk, the daemon is in another environment.
BIN = Path(os.environ.get("DAEMON_BIN") or Path(sys.executable).parent)
LOOPBACK_CONFIG = {"wssPort": 0, "wssHost": "127.0.0.1", "advertisedIp": "127.0.0.1"}
IS_WINDOWS = sys.platform == "win32"
# Under Wine, a program is slow to start, and each poll costs much.
PATIENCE_SECONDS = 90 if IS_WINDOWS else 30
# In the foreground. On Windows that is all that twistd does, and it has no pid file.
TWISTD = [BIN / "twistd", *([] if IS_WINDOWS else ["-n", "--pidfile="])]
# A process that can be sent SIGINT, SIGTERM and SIGKILL, or what Windows has for them.
Process = windows.ConsoleProcess if IS_WINDOWS else subprocess.Popen
if IS_WINDOWS:
    signal.SIGKILL = 9


def eventually(check, seconds=PATIENCE_SECONDS):
    """Polls until `check` returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {check}"
        time.sleep(0.1 if IS_WINDOWS else 0.01)
    return value


def write_config(state_dir, **config):
    # A waiting client may be reading it.
    draft = Path(state_dir) / "config.draft"
    draft.write_text(json.dumps(LOOPBACK_CONFIG | config))
    draft.replace(draft.with_suffix(".json"))


class RpcError(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.code, self.message = error["code"], error["message"]
        self.type, self.details = error["data"]["type"], error["data"].get("details")


def _dial_unix(path, seconds):
    connected = socket.socket(socket.AF_UNIX)
    connected.settimeout(seconds)
    try:
        connected.connect(str(path))
    except OSError:
        connected.close()
        raise
    return connected


dial = windows.dial if IS_WINDOWS else _dial_unix


class Rpc:
    """Independent of the product's own client, so that it can check the daemon's side of the contract."""

    def __init__(self, path):
        self.socket = dial(path, PATIENCE_SECONDS)
        self.lines = self.socket.makefile("rb")
        self._last_id = 0
        self._replies = {}
        self._notifications = deque()

    def send(self, method, **params):
        """Sends a request, and returns its id for `result`."""
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        return self._last_id

    def result(self, request_id):
        while request_id not in self._replies:
            self._read()
        reply = self._replies.pop(request_id)
        if "error" in reply:
            raise RpcError(reply["error"])
        return reply["result"]

    def call(self, method, **params):
        return self.result(self.send(method, **params))

    def notification(self):
        while not self._notifications:
            self._read()
        return self._notifications.popleft()["params"]

    def close(self):
        self.lines.close()
        self.socket.close()

    def _read(self):
        line = self.lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the daemon closed the connection")
        message = json.loads(line)
        if "id" in message:
            self._replies[message["id"]] = message
        else:
            self._notifications.append(message)


class Daemon:
    """Runs `twistd appduct`, or `command`. `rpc` is a connection to the current process."""

    def __init__(self, state_dir, command=None, popen=Process, **popen_options):
        self.state_dir = Path(state_dir)
        self.socket_path = self.state_dir / "daemon.sock"
        self.env = {**os.environ, "APPDUCT_STATE_DIR": str(state_dir)}
        self._command = command or [*TWISTD, "appduct"]
        self._popen_options = {"stdout": subprocess.DEVNULL, "cwd": state_dir} | popen_options
        self._popen, self._connections = popen, []
        self.process = self.rpc = None

    def start(self):
        self.process = self._popen(self._command, env=self.env, **self._popen_options)
        self.rpc = eventually(self._try_connect)
        return self

    def connect(self):
        self._connections.append(Rpc(self.socket_path))
        return self._connections[-1]

    def call(self, method, **params):
        return self.rpc.call(method, **params)

    def stop(self, how=signal.SIGTERM):
        if self.process and self.process.poll() is None:
            self.process.send_signal(how)
            try:
                self.process.wait(PATIENCE_SECONDS)
            finally:
                self.process.kill()

    def kill(self):
        self.stop(signal.SIGKILL)

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        return self.start()

    def close(self):
        self.kill()
        for connection in self._connections:
            connection.close()

    def _try_connect(self):
        assert self.process.poll() is None, "the daemon exited"
        with contextlib.suppress(OSError):
            rpc = self.connect()
            if rpc.call("daemon.hello")["pid"] == self.process.pid:
                return rpc
        return None


def stop_any_daemon(state_dir):
    """Stops a daemon that a client started in this state directory."""
    with contextlib.suppress(OSError), contextlib.closing(Rpc(Path(state_dir) / "daemon.sock")) as rpc:
        rpc.call("daemon.shutdown")
        rpc.lines.read()
