"""A real `appduct relay`, and a real browser."""

import re
import shutil
import subprocess
import tempfile
import threading
from contextlib import contextmanager

from tests.servers.running import in_its_own_group
from tests.support.daemon import BIN, eventually


class Relay:
    def __init__(self, process):
        self.process, self.lines = process, []
        threading.Thread(target=lambda: self.lines.extend(process.stderr), daemon=True).start()
        self.tag = process.stdout.readline().strip()
        assert self.tag, self.lines
        self.address = re.search(r"http://(.*?)/", self.tag)[1]
        self.port = int(self.address.rpartition(":")[2])

    def tells(self, text):
        return eventually(lambda: any(text in line for line in self.lines))


@contextmanager
def relay_in(project, *words, port=0, command=BIN / "appduct", **options):
    options |= {"cwd": project, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with in_its_own_group([command, "relay", "--port", str(port), *words], **options) as process:
        yield Relay(process)


@contextmanager
def browser_at(url):
    """To it, every name under .test is this machine, and no other name resolves."""
    rules = "MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.*"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [shutil.which("chromium"), "--headless", "--no-sandbox", f"--user-data-dir={profile}"]
        command += ["--no-first-run", "--disable-background-networking", "--remote-debugging-port=0"]
        with in_its_own_group([*command, f"--host-resolver-rules={rules}", url], stderr=subprocess.DEVNULL):
            yield


def page_session(daemon, alias, seconds=60):
    def find():
        listed = daemon.call("sessions.list")
        return next((each for each in listed if each["alias"] == alias and each["toolCount"]), None)

    return eventually(find, seconds)
