"""A real `appduct ui` in its own process, and a plain client of its socket."""

import json
import signal
import subprocess
from urllib.parse import urlsplit

from websockets.sync.client import connect

from tests.support.daemon import BIN, PATIENCE_SECONDS


class Inspector:
    def __init__(self, *words, popen=subprocess.Popen, **options):
        command = [BIN / "appduct", "ui", "--json", *words]
        self.process = popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.url = json.loads(self.process.stdout.readline())["data"]["url"]
        parts = urlsplit(self.url)
        self.port, self.token = parts.port, parts.fragment.removeprefix("token=")
        self.origin = f"http://127.0.0.1:{self.port}"

    def socket(self, **options):
        options = {"origin": self.origin, "max_size": None, "ping_interval": None} | options
        return connect(
            f"ws://127.0.0.1:{self.port}/socket", proxy=None, open_timeout=PATIENCE_SECONDS, **options
        )

    def close(self):
        """Stops it, and checks that it had nothing to complain of."""
        if not self.process.stdout.closed:
            self.process.send_signal(signal.SIGTERM)
            with self.process.stdout, self.process.stderr:
                assert (self.process.wait(PATIENCE_SECONDS), self.process.stderr.read()) == (0, b"")


class Page:
    """Asks as the page does."""

    def __init__(self, inspector, **options):
        self.socket = inspector.socket(**options).__enter__()
        self.socket.send(inspector.token)
        self.socket.recv(PATIENCE_SECONDS)

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))

    def answer(self, method, **params):
        self.send(method, **params)
        return json.loads(self.socket.recv(PATIENCE_SECONDS))

    def ask(self, method, **params):
        answer = self.answer(method, **params)
        assert "result" in answer, answer
        return answer["result"]

    def close(self):
        self.socket.close_socket()
