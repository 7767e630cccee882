"""`init` and `relay` with Windows' own npm, which builds our package from the registry."""

import json
import re
import signal
import subprocess
import sys

import click

from tests.cli.running import APPDUCT, Background, appduct
from tests.support.daemon import eventually
from tests.windows.node.running import NODE, serving, tab
from tests.windows.programs import ODD_NAME

MINUTES = 20 * 60
CONFIG = (
    "import { defineConfig } from 'vite'\r\n\r\nexport default defineConfig({\r\n  plugins: [],\r\n})\r\n"
)
PAGE = '<meta charset="utf-8">{}<h1>Магазин</h1>'


def screen_of(daemon, url, alias):
    with tab(url):
        daemon.call("sessions.wait", selector=alias, mayBeNew=True, timeoutMs=MINUTES * 1000)
        return appduct("tools", "call", alias, "screen").out


def test_init_sets_a_vite_project_up_and_relay_serves_a_plain_page(daemon, tmp_path):
    daemon.rpc.socket.settimeout(MINUTES)
    project = tmp_path / ODD_NAME
    project.mkdir()
    (project / "package.json").write_text(
        '{"name": "shop", "type": "module", "devDependencies": {"vite": "^8"}}'
    )
    (project / "vite.config.js").write_bytes(CONFIG.encode())
    (project / "index.html").write_text(PAGE.format(""), "utf-8")

    done = subprocess.run(
        [*APPDUCT, "init", "--yes"], cwd=project, input=b"", capture_output=True, timeout=MINUTES
    )
    print(done.stdout.decode())
    assert done.returncode == 0, done.stderr.decode()
    assert "\\" not in (project / "package.json").read_text()
    edited = (project / "vite.config.js").read_bytes()
    assert b"appduct()" in edited and edited.count(b"\n") == edited.count(b"\r\n")
    with serving(
        [NODE, "node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"], project
    ) as output:
        url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", click.unstyle(output())), MINUTES)[0]
        assert "Магазин" in screen_of(daemon, url, "shop")

    site = tmp_path / "сайт"
    site.mkdir()
    (site / "package.json").write_text('{"name": "site"}')
    plain = [sys.executable, "-u", "-m", "http.server", "--bind", "127.0.0.1", "0"]
    with Background("relay", "--port", "0", "--json", cwd=site) as relay, serving(plain, site) as output:
        tag = json.loads(eventually(lambda: relay.out, MINUTES))["data"]["tag"]
        (site / "index.html").write_text(PAGE.format(tag), "utf-8")
        url = eventually(lambda: re.search(r"http://127\.0\.0\.1:\d+", output()))[0]
        assert "Магазин" in screen_of(daemon, url, "site")
        assert relay.finish(signal.SIGINT).code == 0
