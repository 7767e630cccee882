import re

import pytest

from tests.control.launches import launch  # noqa: F401 (a fixture)
from tests.mcp.host import Host
from tests.support.daemon import BIN, TWISTD, Daemon, eventually
from tests.support.forking import fork_mcp
from tests.support.raw_app import tool

# It needs Node and two browsers, so it has a make target of its own.
collect_ignore = ["screen"]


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
        hosts.append(Host(*flags, popen=fork_mcp, **options))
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
    def __init__(self, state_dir, command):
        self.log = state_dir / "mcp.log"
        with open(self.log, "wb") as log:
            self.process = fork_mcp([BIN / command[0], *command[1:]], stdout=log)
        self._token_file = state_dir / "mcp-token"

    def wait_until_ready(self):
        self.url = eventually(self._announced_url)
        self.token = self._token_file.read_text("utf-8-sig").strip()
        self.headers = {"Authorization": f"Bearer {self.token}"}
        return self

    stop = Daemon.stop

    def _announced_url(self):
        assert self.process.poll() is None, "the server exited"
        found = re.search(r"http://\S+/mcp", self.log.read_text())
        return found and found[0]


@pytest.fixture
def start_http(state_dir):
    servers = []

    def start(command=(*TWISTD, "appduct-mcp", "--port", "0", "--state-dir", state_dir)):
        servers.append(HttpServer(state_dir, command))
        return servers[-1].wait_until_ready()

    yield start
    for server in servers:
        server.stop()
