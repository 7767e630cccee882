"""The JavaScript SDK in Firefox and WebKit, through the Vite plugin."""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.inspector.firefox import firefox
from tests.mcp.screen.serving import served_cart
from tests.setups.browsers.webkit import webkit
from tests.support.daemon import Daemon, RpcError, eventually, write_config

PAGE = Path(__file__).parent / "page"
REFUSAL = "No carrier serves that postcode"


def place_of(text):
    """Where `text` is in the page's source, as a frame names it."""
    lines = (PAGE / "main.ts").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return f"page/main.ts:{number}:"


class Page:
    def __init__(self, daemon, site, tab):
        self.daemon, self._site, self._tab = daemon, site, tab

    def open(self, path):
        self._tab.goto(self._site + path)
        self.daemon.call("sessions.wait", selector=self.alias(), timeoutMs=25_000)

    def sessions(self):
        return [each for each in self.daemon.call("sessions.list") if not each["alias"].endswith("-server")]

    def alias(self):
        return eventually(self.sessions)[0]["alias"]

    def answer(self, name, **args):
        return self.daemon.call("tools.call", name=name, args=args)

    def call(self, name, **args):
        return self.answer(name, **args)["result"]

    def log_with(self, text):
        def find():
            return [log for log in self.daemon.call("logs.since")["logs"] if text in log["message"]]

        [log] = eventually(find)
        return log

    def close(self):
        self._tab.goto("about:blank")
        for session in self.sessions():
            self.daemon.call("sessions.revoke", selector=session["sessionId"])


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    with tempfile.TemporaryDirectory(prefix="appduct-") as state_dir:
        write_config(state_dir, autoSpawn=False)
        with (
            closing(Daemon(state_dir).start()) as daemon,
            served_cart(directory, APPDUCT_STATE_DIR=state_dir) as site,
        ):
            shutil.copytree(PAGE, directory / "cart/page")
            yield daemon, site


@pytest.fixture(scope="module", params=[firefox, webkit], ids=["firefox", "webkit"])
def tab(request):
    with request.param() as tab:
        yield tab


@pytest.fixture
def page(served, tab):
    with closing(Page(*served, tab)) as page:
        page.open("/page/")
        yield page


def test_reloads_and_a_link_keep_the_session(page):
    [before] = page.sessions()
    launches = {page.call("launch")}
    for _ in range(3):
        assert page.call("reload") == {"reloading": True}
        launches.add(page.call("launch"))
    assert page.call("act", steps=[{"click": "link Cart"}])["loading"].endswith("/vue/")
    assert page.call("screen")["url"].endswith("/vue/")
    [after] = page.sessions()
    assert (after["sessionId"], after["run"], len(launches)) == (before["sessionId"], before["run"] + 4, 4)
    assert "interruptedAfter" not in page.daemon.call("events.since")
    assert [log for log in page.daemon.call("logs.since")["logs"] if log["level"] == "error"] == []


def test_a_tool_checks_its_args_with_no_eval_and_posts_an_event(page):
    answer = page.daemon.call("tools.call", name="pay", args={"id": 7}, waitFor={"name": "paid"})
    assert answer["event"]["data"]["payload"] == {"id": 7}
    with pytest.raises(RpcError, match="id: type"):
        page.call("pay", id="seven")


def test_a_handlers_error_has_the_apps_frames_alone(page):
    with pytest.raises(RpcError, match="RangeError: no price for 1") as raised:
        page.call("throw")
    inner, outer = raised.value.details["stack"]
    assert inner.startswith(f"at priceOf ({place_of('throw new RangeError')}")
    assert place_of('offer("throw"') in outer


@pytest.mark.parametrize(
    ("tool", "name", "message", "source"),
    [
        ("uncaught", "error.uncaught", "RangeError: no price for 2", "throw new RangeError"),
        ("reject", "error.rejection", "RangeError: no price for 3", "throw new RangeError"),
        ("warn", "console", 'low on tea {"left": 2}', "console.warn"),
        ("log_error", "console", "failed Error: no total, caused by RangeError: no price for 4", "no total"),
    ],
)
def test_a_log_has_its_place_in_the_source(page, tool, name, message, source):
    answer = page.answer(tool)
    log = page.log_with(message)
    assert (log["name"], log["message"]) == (name, message)
    assert place_of(source) in log["stack"][0]
    if name.startswith("error."):
        assert message in answer["problems"]["lines"][0]


def test_logging_reactive_state_does_not_run_its_effect_again(page):
    assert page.call("effect") == 1
    assert page.log_with("items")["message"] == "items [] 1"


def test_a_blocked_script_is_a_problem(page):
    page.call("inline")
    assert page.log_with("blocked inline code")["name"] == "error.csp"


@pytest.mark.parametrize("sender", ["fetch", "xhr"])
def test_a_request_is_logged_kept_and_mocked(page, sender):
    answer = page.answer(sender, url="/api/orders")
    assert answer["result"] == [500, json.dumps({"error": REFUSAL}, separators=(",", ":"))]
    assert REFUSAL in answer["problems"]["lines"][0]
    [kept] = page.call("requests", url="/api/orders")["requests"]
    assert (kept["request"]["headers"]["x-shop"], kept["request"]["body"]) == ("tea", {"total": 4})
    assert kept["response"]["body"] == {"error": REFUSAL}

    page.call("mock", url="/api/orders", status=201, body="made")
    assert page.call(sender, url="/api/orders") == [201, "made"]
    page.call("reload")
    assert page.call(sender, url="/api/orders") == [201, "made"]
    page.call("mock", clear=True)
    assert page.call(sender, url="/api/orders")[0] == 500


@pytest.mark.parametrize("framework", ["react", "vue", "svelte"])
def test_a_form_is_seen_and_sent(page, framework):
    page.open(f"/{framework}/")
    page.call("act", steps=[{"wait": "button Pay"}])
    assert "textbox Postcode" in json.dumps(page.call("screen")["outline"])
    steps = [{"fill": "Name", "text": "Ada"}, {"fill": "Postcode", "text": "0150"}, {"click": "button Pay"}]
    answer = page.answer("act", steps=steps)
    assert "progressbar Paying" in json.dumps(answer["result"]["changed"])
    assert REFUSAL in answer["problems"]["lines"][0]
    assert page.call("requests", url="*/api/orders")["requests"][0]["request"]["body"]["postcode"] == "0150"


def test_enter_acts_once(page):
    def press(target):
        return page.call("act", steps=[{"press": "Enter", "on": target}])["changed"]

    assert press("textbox Coupon") == ["+ text sent"]
    assert press("button Apply")[-1].endswith("text sent sent")
    assert press("button Terms")[0] == "~ button Terms [expanded]"
