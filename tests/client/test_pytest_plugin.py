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
    assert "appduct events" not in run.stdout


def test_a_failed_tests_report_has_its_own_events(run_tests):
    run = run_tests("""
def test_passes(appduct_app):
    appduct_app.call("add_item", {"sku": "A1"}, wait_for="cart.*")

def test_fails(appduct_app):
    with appduct_app:
        appduct_app.call("add_item", {"sku": "B2"}, wait_for="cart.*")
        appduct_app.wait_for_event("checkout_completed", timeout_ms=1)
""")
    trace, events = run.stdout.split("appduct events")
    assert '#2 cart.item_added  {"sku":"B2","quantity":1}' in events
    assert "A1" not in events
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


def test_the_report_is_bounded_and_printable(shop):
    client, describe = watch_session(None)
    client.close()
    for number in range(60):
        shop.post_event("tick", number)
    shop.post_event("odd\x1b[2J\nname", "x" * 100_000)
    shop.flush()
    lines = describe()["appduct events"].split("\n")
    assert lines[1:3] == ["Up to 11 earlier events are not shown.", "#12 tick  11"]
    assert lines[-1] == f'#61 odd\\u001b[2J\\nname  "{"x" * 499}… (100002 bytes in all)'


def test_the_report_has_the_last_logs_of_this_test(shop):
    shop.log("info", "earlier")
    shop.flush()
    client, describe = watch_session(None)
    client.close()
    assert "appduct logs" not in describe()
    for number in range(52):
        shop.log("warn", f"Try {number}\x1b")
    shop.flush()
    lines = describe()["appduct logs"].split("\n")
    assert (len(lines), lines[0]) == (51, "2 other logs are not shown.")
    assert lines[-1].startswith("#53  warn") and lines[-1].endswith("Try 51\\u001b")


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
    assert loaded == {"appduct", "appduct.client", "appduct.client.pytest_plugin"}

def test_fails():
    assert False
"""
    run = run_pytest(tmp_path, {"test_it.py": source})
    assert "1 failed, 1 passed" in run.stdout, run.stdout
    assert [path.name for path in state_dir.iterdir()] == ["config.json"]


def test_a_blocking_script_does_not_load_asyncio(peer):
    script = "import sys, appduct.client as c; c.connect().tools(); sys.exit('asyncio' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
