import re
import subprocess

import pytest

from tests.mcp.host import Host
from tests.support.daemon import BIN, Daemon, eventually
from tests.support.raw_app import tool


@pytest.fixture(autouse=True)
def no_devices(monkeypatch, tmp_path):
    """The server finds no adb, no xcrun and no project, unless a test puts them in `bin` or here."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_SERIAL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def start_host(state_dir):
    hosts = []

    def start(*flags, **options):
        hosts.append(Host(*flags, **options))
        return hosts[-1]

    yield start
    for host in hosts:
        host.close()


@pytest.fixture
def host(daemon, start_host):
    return start_host()


@pytest.fixture
def app(daemon, raw_app):
    return raw_app(daemon, alias="phone").claim().declare([tool("run")])


class HttpServer:
    def __init__(self, state_dir, *flags):
        self.log = state_dir / "mcp.log"
        self.log.unlink(missing_ok=True)
        command = [BIN / "twistd", "-n", "--pidfile=", "--logfile", self.log, "appduct-mcp", "--port", "0"]
        self.process = subprocess.Popen([*command, "--state-dir", state_dir, *flags])
        self._token_file = state_dir / "mcp-token"

    def wait_until_ready(self):
        self.url = eventually(self._announced_url)
        self.token = self._token_file.read_text("utf-8-sig").strip()
        self.headers = {"Authorization": f"Bearer {self.token}"}
        return self

    stop = Daemon.stop

    def _announced_url(self):
        assert self.process.poll() is None, "the server exited"
        found = self.log.exists() and re.search(r"http://\S+/mcp", self.log.read_text())
        return found and found[0]


@pytest.fixture
def start_http(state_dir):
    servers = []

    def start(*flags):
        servers.append(HttpServer(state_dir, *flags))
        return servers[-1].wait_until_ready()

    yield start
    for server in servers:
        server.stop()
