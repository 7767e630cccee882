"""WebKitGTK over WebDriver, on a display of its own. It needs Debian's webkit2gtk-driver and xvfb."""

import http.client
import json
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, closing, contextmanager

from tests.support.daemon import eventually


class Tab:
    def __init__(self, port):
        self._port = port
        self._session = self._post("/session", capabilities={})["sessionId"]

    def _post(self, path, **body):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)) as driver:
            driver.request("POST", path, json.dumps(body))
            response = driver.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def goto(self, url):
        self._post(f"/session/{self._session}/url", url=url)


@contextmanager
def _running(command, **options):
    with subprocess.Popen(command, process_group=0, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def webkit():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def is_listening():
        with socket.socket() as caller:
            return caller.connect_ex(("127.0.0.1", port)) == 0

    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="appduct-", ignore_cleanup_errors=True))
        xvfb = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1280x800x24"]
        display = stack.enter_context(_running(xvfb, stdout=subprocess.PIPE, text=True)).stdout.readline()
        env = {"PATH": os.environ["PATH"], "HOME": home, "DISPLAY": f":{display.strip()}"}
        stack.enter_context(_running(["WebKitWebDriver", f"--port={port}"], env=env))
        eventually(is_listening)
        yield Tab(port)
