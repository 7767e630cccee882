import json
import re
import signal

import pytest

from tests.cli.running import Background, appduct
from tests.core.test_logs import FAILED, entry, log
from tests.support.daemon import eventually
from tests.support.raw_app import tool


@pytest.fixture
def app(daemon, raw_app):
    return raw_app(daemon).claim(run="one").declare([tool("pay")])


def seqs(out):
    return [line["seq"] for line in map(json.loads, out.splitlines()) if "seq" in line]


def test_it_shows_the_newest_fifty_or_what_is_asked_for(app):
    log(app, 1, entry("old", "warn"), *["noise"] * 58, entry("new", name="request"))
    app.settle()
    newest = appduct("logs", "--json").out
    assert seqs(newest) == list(range(11, 61))
    assert json.loads(newest.splitlines()[-1]) == {"cursor": 60, "dropped": 0, "remaining": 0}
    assert seqs(appduct("logs", "--json", "--since", "0").out) == list(range(1, 61))
    assert seqs(appduct("logs", "--json", "--problems").out) == [1]
    assert seqs(appduct("logs", app.id, "--json", "--name", "req*", "--last", "3").out) == [60]


def test_an_entry_for_people_cannot_steer_the_terminal(app):
    odd = entry("a\n\x1b[2J", "error", ts=1e300, count=2, stack=["pay (a.ts:1:2)\r"], request=FAILED)
    log(app, 3, odd, "plain")
    app.settle()
    _, out, err = appduct("logs")
    assert re.sub(r"\d\d:\d\d:\d\d.001", "TIME", out).splitlines() == [
        "??:??:??.???  #3  error  console  a\\n\\u001b[2J  (2 times)",
        "    response: no stock",
        "    at pay (a.ts:1:2)\\r",
        "TIME  #4  info  console  plain",
        "cursor: 4, dropped: 2, remaining: 0",
    ]
    assert err.startswith("dropped: 2. Up to that many logs")


def test_following_outlasts_a_restart_and_relaunches_until_the_session_ends(daemon, app):
    log(app, 1, "a")
    with Background("logs", "--follow", "--json") as following:
        eventually(lambda: seqs(following.out) == [1])
        app.close()
        daemon.restart()
        log(app.resume(run="one", continued=True, logs_posted=2), 1, "a", "b")
        eventually(lambda: seqs(following.out) == [1, 2])
        for run in "two", "three":
            app.leave(1000)
            log(app.resume(run=run).declare(), 1, run)
        eventually(lambda: len(seqs(following.out)) == 4)
        daemon.call("sessions.revoke")
        code, out, err = following.finish()
    assert (code, seqs(out)) == (71, [1, 2, 3, 4])
    assert re.findall(r"^(Disc|\w+: \d)", err, re.M) == ["Disc", "relaunchedAfter: 2", "relaunchedAfter: 3"]


def test_every_relaunch_in_a_page_is_told_and_ctrl_c_ends_following(app):
    for run in "two", "three":
        log(app, 1, "a")
        app.leave(1000)
        app.resume(run=run).declare()
    with Background("logs", "-f") as following:
        eventually(lambda: following.err.count("relaunchedAfter") == 2)
        assert following.finish(signal.SIGINT).code == 0


@pytest.mark.parametrize(("words", "code"), [((), 0), (("--wait-for", "x", "--wait-timeout", "1"), 72)])
def test_a_calls_digest_goes_to_stderr(app, words, code):
    with Background("tools", "call", app.id, "pay", *words) as calling:
        call = app.receive()
        log(app, 1, entry("no stock", "error"))
        app.send("tool_result", id=call["id"], result=7)
        outcome = calling.finish()
    assert (outcome.code, outcome.out) == (code, "" if code else "7\n")
    assert outcome.err.splitlines()[-3:] == [
        "Meanwhile the app logged problems (errors: 1, warnings: 0).",
        "  error console: no stock",
        f"`appduct logs {app.id} --since 0` has them in full.",
    ]
    failure = appduct("events", "wait", "--name", "x", "--timeout", "1", "--json").error
    assert failure["problems"]["lines"] == ["error console: no stock"]


def test_problems_from_before_a_reload_are_told_from_the_current_runs(app):
    def lines():
        return re.sub(r"(?m)^\S+  #", "#", appduct("logs", "--problems").out).splitlines()[:-1]

    log(app, 1, entry("old", "error"))
    app.leave(1000)
    app.resume(run="two").declare()
    before = ["Run 1, before the app was reloaded or launched again:", "#1  error  console  old"]
    assert lines() == [*before, "Run 2, the current one: none."]
    log(app, 1, entry("new", "error"))
    app.settle()
    assert lines() == [*before, "Run 2, the current one:", "#2  error  console  new"]
