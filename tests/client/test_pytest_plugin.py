"""Each test runs pytest in a project of its own, as a user who has installed appduct would."""

import subprocess
import sys

import pytest

from appduct.client.failure_report import watch_session
from tests.client.projects import run_pytest


@pytest.fixture
def run_tests(tmp_path, shop):
    return lambda source, *options: run_pytest(tmp_path, {"test_it.py": source}, *options)


def test_the_fixture_never_sees_an_earlier_tests_events(run_tests):
    run = run_tests("""
import pytest
from appduct.client import AppductError

def test_first(appduct_app):
    appduct_app.call("add_item", {"sku": "A1"}, wait_for="cart.*")

def test_second(appduct_app):
    for page in appduct_app.events(), appduct_app.events(since=0):
        assert (page.events, page.dropped) == ((), 0)
    for since in None, 0:
        with pytest.raises(AppductError, match="tool_timeout"):
            appduct_app.wait_for_event("*", since=since, timeout_ms=1)
    with pytest.raises(AppductError, match="tool_not_found"):
        appduct_app.call("no_such_tool")
    with pytest.raises(AppductError, match="tool_timeout"):
        appduct_app.wait_for_event("*", timeout_ms=1)
    for sku in "B2", "C3":
        appduct_app.call("add_item", {"sku": sku})
        assert appduct_app.wait_for_event("cart.*").payload["sku"] == sku
    assert [event.payload["sku"] for event in appduct_app.events().events] == ["B2", "C3"]
""")
    assert "2 passed" in run.stdout, run.stdout
    assert "appduct timeline" not in run.stdout


def test_a_failed_tests_report_has_its_own_events(run_tests):
    run = run_tests("""
def test_passes(appduct_app):
    appduct_app.call("add_item", {"sku": "A1"}, wait_for="cart.*")

def test_fails(appduct_app):
    with appduct_app:
        appduct_app.call("add_item", {"sku": "B2"}, wait_for="cart.*")
        appduct_app.wait_for_event("checkout_completed", timeout_ms=1)
""")
    trace, events = run.stdout.split("appduct timeline")
    assert '#2 cart.item_added  {"sku":"B2","quantity":1}' in events
    assert "#1 cart.item_added" not in events
    assert "TimedOutError: tool_timeout" in trace
    assert "appduct/c" not in trace


@pytest.mark.parametrize(("fixture", "is_made"), [("appduct_app", True), ("tmp_path", False)])
def test_only_a_run_that_uses_a_fixture_makes_the_state_directory(tmp_path, monkeypatch, fixture, is_made):
    monkeypatch.delenv("APPDUCT_STATE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    source = f"""
import os, pytest

def test_first():
    assert os.path.isdir(".appduct") is {is_made}

@pytest.mark.skip
def test_later({fixture}):
    pass
"""
    run = run_pytest(tmp_path, {"test_it.py": source})
    assert "1 passed, 1 skipped" in run.stdout, run.stdout


def test_the_report_is_bounded_and_printable_and_a_flood_hides_no_error(shop):
    shop.log("error", "earlier")
    shop.flush()
    client, describe = watch_session(None)
    client.close()
    assert describe().endswith("Nothing happened during this test.")
    shop.log("error", "Broken\x1b" + "x" * 4000)
    for number in range(60):
        shop.post_event("tick", number)
    shop.post_event("odd\x1b[2J\nname", "x" * 100_000)
    shop.flush()
    _, unshown, error, first, *rest = (
        line.removeprefix(f"{shop.alias}  ") for line in describe().split("\n")
    )
    assert (unshown, first, len(rest)) == (
        f"11 earlier entries of {shop.alias} are not shown.",
        "event  #12 tick  11",
        49,
    )
    assert error.startswith("log  #2  error  log  Broken\\u001b") and len(error) < 1100
    assert rest[-1] == f'event  #61 odd\\u001b[2J\\nname  "{"x" * 499}… (100002 bytes in all)'


SERVER = """
import pytest
from appduct.app import App, serving

@pytest.fixture(scope="module")
def fail_a_request():
    with App("api") as api, App("bystander") as bystander, App("till") as till:
        def pay():
            raise RuntimeError("unpaid") from KeyError("zip")
        till.register_tool("pay", "Pays.", pay)
        for each in api, bystander, till:
            each.connect()
        api.observe()

        def fail_a_request():
            request = serving.begin("POST", "/checkout")
            request.fail(OSError("no stock"))
            request.finish()
            bystander.log("error", "unrelated")
            assert api.flush() and bystander.flush()
        yield fail_a_request
"""


def test_a_report_has_the_servers_and_the_cause_and_an_uncaught_error_can_fail_a_test(daemon, tmp_path):
    tests = """
def test_uncaught(fail_a_request, appduct_app):
    fail_a_request()

def test_later(fail_a_request, appduct_app):
    pass

@pytest.mark.appduct_fail_on_uncaught(False)
def test_expected(fail_a_request, appduct_app):
    fail_a_request()

def test_cause(fail_a_request, appduct_app):
    appduct_app.call("pay")
"""
    run = run_pytest(tmp_path, {"test_it.py": SERVER + tests}, "-o", "appduct_fail_on_uncaught=true")
    assert "2 failed, 2 passed" in run.stdout, run.stdout
    uncaught, cause = run.stdout.split("_ test_cause _")
    failure, timeline = uncaught.split("appduct timeline")
    assert (
        "Uncaught errors during the test: 1.\napi  log  #1  error  error.uncaught  OSError: no stock"
        in failure
    )
    assert "POST /checkout 500" in timeline and "unrelated" not in timeline
    assert "till  call  pay  {}  error  tool_execution_error: RuntimeError: unpaid, from KeyError" in cause
    assert "test_it.py:9)" in cause and "caused by KeyError: 'zip'" in cause


def test_each_worker_waits_for_the_app_that_it_started(daemon, tmp_path):
    app = """
import os, sys, time
from appduct.app import App
from appduct.client import sessions

worker = os.environ["PYTEST_XDIST_WORKER"]
while worker == "gw1" and not sessions():
    time.sleep(0.05)
app = App("shop")
app.register_tool("worker", "Whose it is.", lambda: worker)
app.connect()
sys.stdin.read()
"""
    tests = """
import subprocess, sys, pytest

@pytest.fixture(scope="session", autouse=True)
def app():
    with subprocess.Popen([sys.executable, "app.py"], stdin=subprocess.PIPE):
        yield

def test_own(appduct_app, worker_id):
    assert appduct_app.call("worker") == worker_id
    open(worker_id, "w").close()
    import os, time
    while not (os.path.exists("gw0") and os.path.exists("gw1")):
        time.sleep(0.05)
"""
    run = run_pytest(tmp_path, {"app.py": app, "test_it.py": tests}, "-n", "2", "--dist", "each")
    assert "2 passed" in run.stdout, run.stdout


def test_an_app_that_never_comes_is_an_error_of_each_test(daemon, tmp_path):
    source = "def test_one(appduct_app): pass\ndef test_two(appduct_app): pass"
    run = run_pytest(tmp_path, {"test_it.py": source}, "-o", "appduct_wait=0.1")
    assert "2 errors" in run.stdout and "no_session" in run.stdout, run.stdout


def test_a_report_says_when_the_events_cannot_be_read(run_tests):
    run = run_tests("def test_fails(appduct_app):\n    appduct_app.revoke()\n    assert False")
    assert "1 failed" in run.stdout
    assert "cannot be read. unknown_session" in run.stdout


def test_the_option_selects_the_session(run_tests, peer):
    source = "def test_alias(appduct_app):\n    assert appduct_app.alias == 'phone'"
    assert "ambiguous_session" in run_tests(source).stdout
    assert "1 passed" in run_tests(source, "--appduct-selector", "phone").stdout


def test_unused_it_loads_nothing_and_starts_nothing(tmp_path, state_dir):
    source = """
import sys

def test_modules(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("appduct")
    loaded = {name for name in sys.modules if name.startswith(("appduct", "msgspec"))}
    assert loaded == {"appduct", "appduct.client", "appduct.client.pytest_plugin", "appduct.client.stash"}

def test_fails():
    assert False
"""
    run = run_pytest(tmp_path, {"test_it.py": source})
    assert "1 failed, 1 passed" in run.stdout, run.stdout
    assert [path.name for path in state_dir.iterdir()] == ["config.json"]


def test_a_blocking_script_does_not_load_asyncio(peer):
    script = "import sys, appduct.client as c; c.connect().tools(); sys.exit('asyncio' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
