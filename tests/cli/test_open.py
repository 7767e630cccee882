"""`appduct open` and its twin in MCP, with a stand-in for the browser. tests/mcp/screen has real ones."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.running import Background, appduct
from tests.mcp.host import Host, failure, value
from tests.support.daemon import eventually


@pytest.fixture
def site():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture
def notes(daemon, tmp_path, monkeypatch):
    browser = tmp_path / "browser"
    browser.write_text(
        f'#!/bin/sh\nexec {sys.executable} {Path(__file__).with_name("stand_in_browser.py")} "$@"'
    )
    browser.chmod(0o700)
    monkeypatch.setenv("APPDUCT_BROWSER", str(browser))
    monkeypatch.setenv("BROWSER", f"{browser} %s")
    monkeypatch.setenv("BROWSER_NOTES", str(tmp_path / "notes"))
    return lambda: json.loads((tmp_path / "notes").read_text())


def is_gone(noted):
    listing = ["ps", "-o", "stat=", "-p", ",".join(map(str, noted["pids"]))]
    states = subprocess.run(listing, capture_output=True, text=True).stdout.split()
    return all(state.startswith("Z") for state in states) and not os.path.exists(noted["profile"])


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -9)])
def test_the_browser_and_its_profile_end_with_the_command(daemon, raw_app, site, notes, how, code):
    other = raw_app(daemon).claim().declare()
    with Background("open", f"{site}/app#/cart", "--headless", "--json") as opening:
        session = json.loads(eventually(lambda: opening.out))["data"]
        assert session["sessionId"] != other.id and session["alias"] == "page"
        assert notes()["url"].startswith(f"{site}/app#/cart&appduct=") and not is_gone(notes())
        assert opening.finish(how).code == code
    eventually(lambda: is_gone(notes()))


def test_a_window_outlives_the_command(site, notes):
    assert appduct("open", f"{site}/app", "--alias", "mine", "--json").data["alias"] == "mine"
    for pid in notes()["pids"]:
        os.kill(pid, signal.SIGKILL)


def test_mcp_replaces_its_browser_and_ends_the_last_when_it_is_killed(site, notes):
    with closing(Host()) as host:
        session = value(host.use("connect", target="headless", url=f"{site}/app"))
        first = notes()
        assert value(host.use("connect", target="headless", url=f"{site}/app")) == session
        assert is_gone(first) and not is_gone(notes())
        assert "`url`" in failure(host.use("connect", target="headless"))
        host.process.kill()
        eventually(lambda: is_gone(notes()))


def test_another_tab_is_not_taken_for_a_page_that_never_connects(daemon, raw_app, site, notes):
    with Background("open", site, "--headless", "--timeout", "3000") as opening:
        raw_app(daemon).claim().declare()
        code, _, err = opening.finish()
    assert code == 72 and "did not connect within 3000 ms" in err and "appduct init" in err


def test_what_cannot_be_opened_is_named(site, notes, monkeypatch):
    def message(url):
        return appduct("open", "--headless", "--json", "--", url).error["message"]

    for url in "file:///etc/hosts", "javascript:1", "--renderer-cmd-prefix=x", " http://a", "http://a:b", "":
        assert "is not an http or https URL" in message(url)
    assert "has exited. It last said: no display" in message(f"{site}/crash")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "Nothing listens" in message(f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert appduct("open", site, "--headless", "--alias", "A b").code == 65
    monkeypatch.setenv("APPDUCT_BROWSER", "no-such-browser")
    assert "no program" in message(site)
