"""Runs one app of `apps/`, and notes all that can be seen of it from outside."""

import ast
import http.client
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.support.daemon import PATIENCE_SECONDS

HERE = Path(__file__).parent


@dataclass
class Case:
    """An app's file sets any of these in a dict named CASE."""

    name: str
    # The interpreter's arguments. `{fd}` is a socket that listens, which the app also finds in LISTENING_FD.
    command: str = "{file}"
    # Paths to ask it for.
    visits: list = field(default_factory=list)
    # Sent after the visits or, with none, after its first line of output.
    signal: str | None = None
    # The exit status, which shows that the app did what it was written to do.
    status: int = 0
    # The payloads and the messages that a daemon must get, which show that appduct was at work.
    steps: list = field(default_factory=list)
    logs: list = field(default_factory=list)
    # One that loads a whole framework is run by tests/servers.
    is_slow: bool = False


@dataclass
class Seen:
    status: int
    stdout: str
    stderr: str
    responses: list
    # What it asked of the server at UPSTREAM_URL.
    requests: list


def cases(is_slow=False):
    for file in sorted(HERE.glob("apps/*.py")):
        settings = [
            ast.literal_eval(node.value)
            for node in ast.parse(file.read_text()).body
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "CASE"
        ]
        if (case := Case(file.stem, **settings[0])).is_slow == is_slow:
            yield case


def run(case, guest, home, **env):
    """`guest` is the directory whose `guest.py` the app imports."""
    home.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as listening, _upstream() as upstream:
        fd = listening.fileno()
        words = [each.format(file=HERE / f"apps/{case.name}.py", fd=fd) for each in shlex.split(case.command)]
        env |= {
            "PATH": os.defpath,
            "HOME": str(home),
            "PYTHONPATH": f"{HERE / guest}:{HERE / 'apps'}",
            "PYTHONDONTWRITEBYTECODE": "1",
            "GUEST_NAME": case.name,
            "LISTENING_FD": str(fd),
            "UPSTREAM_URL": f"http://127.0.0.1:{upstream.server_port}",
        }
        with _started([sys.executable, *words], cwd=home, env=env, pass_fds=[fd]) as app:
            responses = [_visit(listening.getsockname(), path) for path in case.visits]
            first_line = app.stdout.readline() if case.signal and not case.visits else b""
            if case.signal:
                app.send_signal(signal.Signals[case.signal])
            stdout, stderr = app.communicate(timeout=PATIENCE_SECONDS)
    outputs = [(first_line + stdout).decode(), stderr.decode()]
    if case.visits:
        # A server writes times, ports and pids.
        outputs = [re.sub(r"\d+", "N", text) for text in outputs]
    return Seen(app.returncode, *outputs, responses, upstream.requests)


@contextmanager
def _started(command, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, bufsize=0, start_new_session=True, **pipes, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def _visit(address, path):
    with closing(http.client.HTTPConnection(*address, timeout=PATIENCE_SECONDS)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        headers = [header for header in response.getheaders() if header[0].lower() != "date"]
        return response.status, headers, response.read()


class _Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        headers = [header for header in self.headers.items() if header[0] != "Host"]
        self.server.requests.append(
            (self.path, headers, self.rfile.read(int(self.headers["Content-Length"])))
        )
        self.send_response_only(502 if self.path == "/broken" else 204)
        self.end_headers()


@contextmanager
def _upstream():
    with HTTPServer(("127.0.0.1", 0), _Recorder) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=[0.1]).start()
        try:
            yield server
        finally:
            server.shutdown()
