"""An MCP client alone opens an app that has no appduct code, finds two bugs, and checks their fixes."""

import json
import re
from contextlib import closing

import pytest

from tests.mcp.host import Host, texts, value
from tests.mcp.screen.serving import served_cart
from tests.support.daemon import eventually

SOURCES = {"react": "Cart.jsx", "vue": "Cart.vue", "svelte": "Cart.svelte"}
ORDER = [
    {"fill": "textbox Name", "text": "Ada"},
    {"fill": "textbox Postcode", "text": "0150"},
    {"click": "button Pay"},
]
REFUSAL = "No carrier serves that postcode"


@pytest.fixture
def no_devices():
    """These tests need the real PATH."""


def fix_both(source):
    text = source.read_text().replace("sum + item.price", "sum + item.price * item.quantity")
    source.write_text(text.replace("if (response.ok) ", ""))


@pytest.mark.parametrize("browser", ["chromium", "firefox-esr"])
@pytest.mark.parametrize("framework", SOURCES)
def test_a_wrong_total_and_a_stuck_spinner(daemon, tmp_path, monkeypatch, framework, browser):
    monkeypatch.setenv("APPDUCT_BROWSER", browser)
    source = tmp_path / "cart" / framework / SOURCES[framework]

    def call(name, **args):
        result = host.use("call_tool", name=name, args=args)
        return json.dumps(value(result)), json.loads(texts(result)[1]).get("problems")

    with served_cart(tmp_path) as site, closing(Host()) as host:
        opened = value(host.use("connect", target="headless", url=f"{site}/{framework}/"))
        agent = daemon.call("sessions.describe", selector=opened["alias"])["device"]["os"]
        assert ("Firefox" in agent) == (browser == "firefox-esr")

        screen, _ = call("screen")
        due = sum(int(count) * int(price) for count, price in re.findall(r"(\d+) at \$(\d+)", screen))
        assert (due, re.findall(r"Total: \$(\d+)", screen)) == (21, ["13"])

        changed, problems = call("act", steps=ORDER)
        assert "progressbar Paying" in changed
        assert re.search(rf"POST \S*/api/orders.* 500.*{REFUSAL}", problems["lines"][0])
        assert "progressbar Paying" in call("screen")[0]
        assert re.search(r"postcode\W+0150\W+total\W+13", call("requests", url="*/api/orders")[0])

        fix_both(source)
        changed, _ = call("act", steps=[{"wait": f"Total: ${due}"}, *ORDER])
        assert REFUSAL in changed
        screen, _ = call("screen")
        assert f"Total: ${due}" in screen and "progressbar" not in screen


def test_an_opened_page_keeps_its_session_through_a_reload_in_firefox(daemon, tmp_path, monkeypatch):
    monkeypatch.setenv("APPDUCT_BROWSER", "firefox-esr")
    with served_cart(tmp_path) as site, closing(Host()) as host:
        opened = value(host.use("connect", target="headless", url=f"{site}/vue/"))
        before = daemon.call("sessions.describe")["run"]
        value(host.use("call_tool", name="reload"))
        eventually(lambda: daemon.call("sessions.describe", selector=opened["sessionId"])["run"] > before)
