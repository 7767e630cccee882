"""Windows' Node, and the Chromium that `with_chromium.py` lends."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.request import ProxyHandler, Request, build_opener

from tests.support.daemon import PATIENCE_SECONDS, Process

NODE = shutil.which("node")


def run_node(project, script, **options):
    """Returns what the script printed. It must print no error."""
    (project / "script.js").write_text(script, "utf-8")
    done = subprocess.run(
        [NODE, "script.js"],
        cwd=project,
        input=b"",
        capture_output=True,
        timeout=4 * PATIENCE_SECONDS,
        **options,
    )
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
    return done.stdout.decode()


@contextmanager
def serving(command, cwd):
    """Gives a function that returns the server's output so far."""
    log = cwd / "server.log"
    with (
        log.open("wb") as out,
        Process(command, cwd=cwd, stdin=subprocess.PIPE, stdout=out, stderr=out) as server,
    ):

        def output():
            assert server.poll() is None, log.read_text("utf-8")
            return log.read_text("utf-8", "replace")

        try:
            yield output
        finally:
            server.kill()
            print(log.read_text("utf-8", "replace"))


@contextmanager
def tab(url):
    def ask(path):
        request = Request(f"{os.environ['CHROMIUM_URL']}/json/{path}", method="PUT")
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as answer:
            return answer.read()

    opened = json.loads(ask(f"new?{url}"))
    try:
        yield
    finally:
        ask(f"close/{opened['id']}")
