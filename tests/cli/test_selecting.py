"""APPDUCT_SESSION, and the names that a shell's Tab offers."""

import os
import signal

import pytest

from tests.cli.running import appduct
from tests.core.test_logs import log
from tests.support.raw_app import tool


@pytest.fixture
def shop(daemon, raw_app):
    raw_app(daemon, alias="phone").claim().declare([tool("ring")])
    shop = raw_app(daemon, alias="shop").claim(run="one")
    shop.declare([tool("pay", group="cart"), tool("ship")], [{"name": "paid", "description": "Paid."}])
    for name in "posted", "p$(reboot)", "p*", "p\nplain,forged":
        shop.post(name)
    log(shop, 1, "a")
    return shop.settle()


def offered(typed, **env):
    asked = {"_APPDUCT_COMPLETE": "bash_complete", "COMP_CWORD": str(typed.count(" ") + 1)}
    code, out, err = appduct(env=os.environ | asked | env | {"COMP_WORDS": f"appduct {typed}"})
    assert (code, err) == (0, "")
    return " ".join(line.removeprefix("plain,") for line in out.split())


def test_the_variable_selects_unless_a_word_does(shop, monkeypatch):
    monkeypatch.setenv("APPDUCT_SESSION", "phone")
    assert appduct("tools", "describe", "ring").code == 0
    assert appduct("sessions", "wait", "shop", "--json").data["alias"] == "shop"
    monkeypatch.setenv("APPDUCT_SESSION", "gone")
    assert 'APPDUCT_SESSION is "gone"' in appduct("tools", "call", "ring").err
    monkeypatch.setenv("APPDUCT_SESSION", "")
    assert appduct("logs", "--json").error["type"] == "ambiguous_session"


def test_tab_offers_the_selected_sessions_names_and_none_that_a_shell_would_act_on(shop):
    expected = {
        "tools call ": "phone shop",
        "tools describe shop ": "pay ship",
        "tools call shop pay ": "",
        "tools call shop pay --wait-for p": "paid posted",
        "tools ls shop --group ": "cart",
        "logs shop --name ": "console",
        "timeline shop --name ": "console posted",
        "timeline --kind ": "call event log",
    }
    assert {typed: offered(typed) for typed in expected} == expected
    assert offered("tools call sh", APPDUCT_SESSION="shop") == "shop ship"


def test_tab_starts_no_daemon(state_dir):
    assert offered("events tail --name a --name ") == ""
    assert os.listdir(state_dir) == ["config.json"]


def test_tab_gives_up_on_a_daemon_that_does_not_answer(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert offered("sessions revoke ") == ""
    finally:
        daemon.process.send_signal(signal.SIGCONT)
