"""A page in Chromium, which reaches the daemon through a dev server on Windows' own Node."""

import re

import click

from tests.cli.running import appduct
from tests.support.daemon import PATIENCE_SECONDS, eventually
from tests.support.environments import ROOT
from tests.windows.node.running import NODE, serving, tab

SLOW_SECONDS = 4 * PATIENCE_SECONDS
VITE = [NODE, ROOT / "build/windows/node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"]
FILES = {
    "vite.config.js": 'import appduct from "appduct/vite";\nexport default { plugins: [appduct()] };',
    "index.html": '<meta charset="utf-8"><button>Купить</button>'
    '<script type="module" src="/src/main.js"></script>',
    "src/main.js": 'document.querySelector("button").onclick = () => {\n  throw new Error("sold out");\n};',
    "src/appduct.tools.js": 'import { registerTool } from "appduct";\n'
    'registerTool({ name: "answer", description: "Answer.", handler: () => 42 });',
}


def test_vite_serves_a_page_that_an_agent_sees_and_works(daemon, project):
    (project / "src").mkdir()
    for name, text in FILES.items():
        (project / name).write_text(text, "utf-8")

    def call(*words):
        return appduct("tools", "call", "shop", *words)

    with serving(VITE, project) as output:
        url = eventually(
            lambda: re.search(r"http://127\.0\.0\.1:\d+", click.unstyle(output())), SLOW_SECONDS
        )[0]
        with tab(url):
            daemon.call("sessions.wait", selector="shop", mayBeNew=True, timeoutMs=SLOW_SECONDS * 1000)
            assert "button" in (screen := call("screen").out) and "Купить" in screen
            assert call("answer").out == "42\n"
            assert "sold out" in call("act", 'steps=[{"click": "button Купить"}]').err
            assert "src/main.js:2" in appduct("logs", "shop", "--json").out
