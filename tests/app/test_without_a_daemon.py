"""`connect()` with no link, where nobody uses appduct or the daemon is absent or frozen."""

import logging
import signal
import subprocess
import sys
import time

import pytest

from appduct.app import AppductError, waiting
from appduct.app.local_daemon import LocalDaemon
from tests.app.test_connecting import OTHER_PIN, new_link, payloads
from tests.support.daemon import PATIENCE_SECONDS, eventually, write_config


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A machine where nobody uses appduct. No daemon is started on it, since that would take real ports."""
    monkeypatch.delenv("APPDUCT_STATE_DIR")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(LocalDaemon, "new_link", refuse)
    return tmp_path


def refuse(self):
    raise AppductError("connection_error", "There is none.")


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(waiting, "BRIEF_SECONDS", 0.1)


@pytest.mark.parametrize("switch", ["", "/usr/bin/appduct", "1"])
def test_a_deployed_program_is_inert_and_says_so(home, app, monkeypatch, caplog, switch):
    monkeypatch.setenv("APPDUCT", switch)
    factory = logging.getLogRecordFactory()
    app.observe()
    app.connect()
    assert (app.state, app.post_event("undeclared"), logging.getLogRecordFactory()) == (
        "idle",
        False,
        factory,
    )
    (line,) = caplog.messages
    assert "APPDUCT=on" in line and not list(home.iterdir())


def test_it_starts_no_thread_and_opens_nothing_even_to_fork(home):
    source = """
import os, threading
from appduct.app import App
before = os.listdir("/dev/fd")
app = App()
app.connect()
app.observe(), app.log("info", "x"), app.post_event("x"), app.flush()
os.fork() or os._exit(0)
assert (threading.active_count(), os.listdir("/dev/fd")) == (1, before)
"""
    subprocess.run([sys.executable, "-c", source], check=True, timeout=PATIENCE_SECONDS)


@pytest.mark.parametrize(
    "sign", ["dev", "pins", "directory", "state_dir", "APPDUCT_STATE_DIR", "APPDUCT_SOCKET", "APPDUCT"]
)
def test_each_sign_of_use_turns_it_on(home, make_app, monkeypatch, sign):
    if sign == "directory":
        (home / ".appduct").mkdir()
    elif sign.isupper():
        monkeypatch.setenv(sign, "on")
    app = make_app(dev=True if sign == "dev" else None, pins=[OTHER_PIN] if sign == "pins" else None)
    app.connect(state_dir=home / "other" if sign == "state_dir" else None)
    assert (app.state, app.post_event("a")) == ("connecting", True)
    assert [error.message.endswith("There is none.") for error in app.errors] == [True]


def test_a_link_wakes_an_inert_program(daemon, home, app):
    observing = app.observe()
    app.connect()
    app.connect(new_link(daemon))
    logging.getLogger("woken").error("seen")
    assert app.post_event("a", 1) and app.flush()
    observing.remove()
    assert (payloads(daemon), daemon.call("logs.since")["logs"][0]["message"]) == ([1], "seen")


def test_off_overrides_everything(daemon, make_app, monkeypatch, caplog):
    monkeypatch.setenv("APPDUCT", "off")
    app = make_app(dev=True, pins=[daemon.call("daemon.status")["pinnedKeys"][0]])
    assert not app.post_event("a")
    app.connect(state_dir=daemon.state_dir)
    app.connect(new_link(daemon))
    assert (app.state, daemon.call("sessions.list"), caplog.messages) == ("idle", [], [])


def test_on_does_not_override_production(daemon, make_app, monkeypatch):
    monkeypatch.setenv("APPDUCT", "on")
    app = make_app(dev=False)
    app.connect()
    assert app.state == "idle"


@pytest.mark.parametrize("how", ["absent", "frozen"])
def test_it_goes_on_says_so_once_and_connects_later(start_daemon, app, impatient, how):
    daemon = start_daemon(autoSpawn=False)
    daemon.stop() if how == "absent" else daemon.process.send_signal(signal.SIGSTOP)
    app.connect()
    assert (app.state, app.session_id, app.post_event("early", 1)) == ("connecting", None, True)
    daemon.start() if how == "absent" else daemon.process.send_signal(signal.SIGCONT)
    assert app.flush()
    assert payloads(daemon) == [1]
    assert ["has not connected" in error.message for error in app.errors] == [True]


def test_it_waits_for_a_daemon_that_it_is_starting(start_daemon, app, monkeypatch):
    def start_slowly(self):
        time.sleep(waiting.BRIEF_SECONDS + 0.2)
        start_daemon()
        return ""

    monkeypatch.setattr("appduct.control.locator.Locator.spawn", start_slowly)
    app.connect()
    assert (app.state, app.errors) == ("active", [])


def test_a_daemon_that_cannot_start_is_no_exception(state_dir, app):
    write_config(state_dir, noSuchKey=1)
    app.connect()
    (error,) = app.errors
    assert "noSuchKey" in error.message


def test_a_bad_alias_or_a_wrong_pin_still_raises(daemon, make_app):
    with pytest.raises(AppductError, match="invalid_request"):
        make_app().connect(alias="not an alias!")
    with pytest.raises(AppductError, match="does not trust"):
        make_app(pins=[OTHER_PIN]).connect()


def test_closing_does_not_wait_for_a_daemon_that_never_came(home, make_app):
    app = make_app(dev=True)
    app.connect()
    app.post_event("unread")
    app.close(timeout=10**6)
    eventually(lambda: app.state == "closed")
    assert len(app.errors) == 1


def test_an_exit_gives_a_frozen_daemon_one_second(sdk):
    sdk.socket.answers = False
    with sdk.app:
        sdk.post(name="last")
    sdk.settle()
    sdk.advance(1000)
    assert sdk.socket.is_ended


def test_an_exit_does_not_wait_for_a_daemon_that_has_gone(sdk):
    sdk.drop(1006, "")
    with sdk.app:
        sdk.post(name="last")
    sdk.settle()
    assert (sdk.app.state, [error.type for error in sdk.errors]) == ("closed", ["events_lost"])
