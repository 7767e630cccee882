"""One job on a page, by our MCP server and by two others: see a form, send it, and learn what failed."""

import json
import os
import re
import shutil
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path

from tests.bench.stage import Stage
from tests.bench.tables import as_ms, header, row
from tests.mcp.host import Host, texts
from tests.mcp.screen.serving import served_cart

SCREEN = "screen"
_PEERS = Path(__file__).with_name("peers") / "node_modules"
_NO_REPORTS = {"CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1", "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1"}
_FIELDS = {"Name": "Ada", "Postcode": "0150"}
_ROUNDS = 9
# An agent thinks between calls, and meanwhile a page finishes loading.
_REST_SECONDS = 1


def _size(value):
    return len(json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode())


class Agent:
    """Counts the calls that it makes, and the bytes of their arguments and of the text that it is given."""

    def __init__(self, host, url):
        self.host, self.url, self.calls, self.bytes = host, url, 0, 0
        self.list_bytes = _size(host.request("tools/list")["tools"])

    def use(self, tool, /, **arguments):
        result = self.host.request("tools/call", name=tool, arguments=arguments)
        text = "\n".join(texts(result))
        assert not result.get("isError"), text
        self.calls, self.bytes = (
            self.calls + 1,
            self.bytes + len(tool) + _size(arguments) + len(text.encode()),
        )
        return text


class Appduct(Agent):
    def open(self):
        self.use("appduct_connect", target="headless", url=self.url)

    def reload(self):
        self.use("appduct_call_tool", name="reload")

    def work(self):
        form = self.use("appduct_call_tool", name="screen")
        steps = [{"fill": f"textbox {name}", "text": text} for name, text in _FIELDS.items()]
        return form + self.use(
            "appduct_call_tool", name="act", args={"steps": [*steps, {"click": "button Pay"}]}
        )


class Playwright(Agent):
    def open(self):
        self.use("browser_navigate", url=self.url)

    reload = open

    def work(self):
        form = self.use("browser_snapshot")
        refs = dict(re.findall(r'"(\w+)" \[ref=(\w+)', form))
        fields = [
            {"target": refs[name], "name": name, "type": "textbox", "value": text}
            for name, text in _FIELDS.items()
        ]
        self.use("browser_fill_form", fields=fields)
        return form + self.use("browser_click", target=refs["Pay"]) + self.use("browser_network_requests")


class DevTools(Agent):
    def open(self):
        self.use("navigate_page", pageId=1, url=self.url)

    reload = open

    def work(self):
        form = self.use("take_snapshot", pageId=1)
        uids = {name: uid for uid, name in re.findall(r'uid=(\S+) (?:textbox|button) "(\w+)"', form)}
        self.use(
            "fill_form",
            pageId=1,
            elements=[{"uid": uids[name], "value": text} for name, text in _FIELDS.items()],
        )
        after = self.use("click", pageId=1, uid=uids["Pay"], includeSnapshot=True)
        return form + after + self.use("list_network_requests", pageId=1, resourceTypes=["fetch"])


def _start_peer(stage, program, *flags):
    command = [_PEERS / ".bin" / program, "--headless", "--isolated", *flags]
    command += "--executable-path", shutil.which("chromium")
    options = {"cwd": stage.state_dir, "env": os.environ | _NO_REPORTS, "stderr": subprocess.DEVNULL}
    return Host(popen=lambda _, **pipes: subprocess.Popen(command, **pipes, **options))


def _label(package):
    return f"`{package}` {json.loads((_PEERS / package / 'package.json').read_text())['version']}"


def screen_table(plan):
    if SCREEN not in plan.interfaces or SCREEN not in plan.features:
        return
    with Stage() as stage:
        directory = Path(stage.state_dir)
        ours = stage.keep(served_cart(directory / "with", APPDUCT_STATE_DIR=stage.state_dir)) + "/react/"
        # The others get the page as it is without our plugin.
        theirs = stage.keep(served_cart(directory / "without", APPDUCT="off")) + "/react/"
        env = os.environ | {"APPDUCT_BROWSER": "chromium"}
        devtools_flags = "--no-usage-statistics", "--no-performance-crux", "--chrome-arg=--no-sandbox"
        agents = {
            "appduct": Appduct(stage.keep(closing(Host("--state-dir", directory, env=env))), ours),
            _label("@playwright/mcp"): Playwright(
                stage.keep(closing(_start_peer(stage, "playwright-mcp", "--no-sandbox", "--codegen=none"))),
                theirs,
            ),
            _label("chrome-devtools-mcp"): DevTools(
                stage.keep(closing(_start_peer(stage, "chrome-devtools-mcp", *devtools_flags))), theirs
            ),
        }
        for agent in agents.values():
            agent.open()
        # The first round warms up the dev servers and the browsers.
        _, *rounds = (
            [_round(each) for each in agents.values()] for _ in range(2 if plan.is_tiny else _ROUNDS + 1)
        )
    yield "\nSeeing a form, sending it and learning what failed, through MCP in Chromium: medians.\n"
    yield from header(
        "Server", "Calls", "Elapsed ms", "Bytes of the tool list", "Bytes of the job", "Bytes in all"
    )
    times, totals = [], []
    for (name, agent), results in zip(agents.items(), zip(*rounds, strict=True), strict=True):
        calls, seconds, size = map(statistics.median_low, zip(*results, strict=True))
        times.append(seconds)
        totals.append(agent.list_bytes + size)
        yield row(name, str(calls), as_ms(seconds), f"{agent.list_bytes:,}", f"{size:,}", f"{totals[-1]:,}")
    time_share, byte_share = (figures[0] / min(figures[1:]) for figures in (times, totals))
    yield f"\nappduct takes {time_share:.2f} of the faster one's time,"
    yield f"and {byte_share:.2f} of the smaller one's bytes."


def _round(agent):
    agent.reload()
    time.sleep(_REST_SECONDS)
    agent.calls = agent.bytes = 0
    began = time.perf_counter()
    seen = agent.work()
    seconds = time.perf_counter() - began
    for fact in r"Total: \$13", r"progressbar\W+Paying", r"/api/orders\W.{0,12}500":
        assert re.search(fact, seen), f"{type(agent).__name__} did not show {fact}: {seen}"
    return agent.calls, seconds, agent.bytes
