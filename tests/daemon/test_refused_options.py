"""macOS refuses `setsockopt` on a socket whose peer has gone. Here every accepted socket refuses it."""

import re
import subprocess
import sys
import urllib.request
from contextlib import closing

from tests.support.daemon import PATIENCE_SECONDS, Daemon, eventually, write_config
from tests.support.raw_app import tool

APPDUCT = """
import errno, runpy, socket

def setsockopt(self, level, option, value, original=socket.socket.setsockopt):
    if (level, option) in [(socket.IPPROTO_TCP, socket.TCP_NODELAY), (socket.SOL_SOCKET, socket.SO_SNDBUF)]:
        raise OSError(errno.EINVAL, "Invalid argument")
    original(self, level, option, value)

socket.socket.setsockopt = setsockopt
runpy.run_module("appduct", run_name="__main__")
"""


def status_of(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=PATIENCE_SECONDS) as page:
        return page.status


def test_the_daemon_and_the_inspector_go_on_with_no_traceback(state_dir, raw_app):
    write_config(state_dir, metricsPort=0)
    appduct, log = [sys.executable, "-c", APPDUCT], state_dir / "daemon.log"
    with closing(Daemon(state_dir, [*appduct, "daemon", "run"], stderr=subprocess.DEVNULL)) as daemon:
        raw_app(daemon.start()).claim().declare([tool("sum")])
        assert daemon.call("tools.list")["total"] == 1
        assert status_of(eventually(lambda: re.search(r"http\S+/metrics", log.read_text()))[0]) == 200
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([*appduct, "ui", "--no-open"], **streams) as inspector:
            try:
                assert status_of(inspector.stdout.readline().strip()) == 200
            finally:
                inspector.terminate()
            assert "Traceback" not in inspector.stderr.read()
        daemon.stop()
    assert "Traceback" not in log.read_text()
