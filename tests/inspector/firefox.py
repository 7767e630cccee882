"""Debian's Firefox, over WebDriver BiDi. Playwright drives only its own build."""

import json
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from websockets.sync.client import connect

from tests.support.daemon import PATIENCE_SECONDS, eventually

# It opens only files, and tells nobody.
_PREFERENCES = """
user_pref("network.dns.disabled", true);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
"""


class Tab:
    """The two methods of a Playwright page that a benchmark needs."""

    def __init__(self, socket):
        self._socket = socket
        self.ask("session.new", capabilities={})
        self.context = self.ask("browsingContext.create", type="tab")["context"]

    def ask(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self._socket.recv(PATIENCE_SECONDS))
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.ask("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, function, argument):
        call, target = f"({function})({json.dumps(argument)})", {"context": self.context}
        return self.ask("script.evaluate", expression=call, target=target, awaitPromise=True)["result"][
            "value"
        ]


@contextmanager
def firefox():
    with tempfile.TemporaryDirectory(prefix="appduct-", ignore_cleanup_errors=True) as profile:
        Path(profile, "user.js").write_text(_PREFERENCES)
        command = [
            "firefox-esr",
            "--headless",
            "--no-remote",
            "--profile",
            profile,
            "--remote-debugging-port=0",
        ]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                told = Path(profile, "WebDriverBiDiServer.json")
                eventually(lambda: told.exists() and told.read_text())
                port = json.loads(told.read_text())["ws_port"]
                with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                    yield Tab(socket)
            finally:
                process.terminate()
