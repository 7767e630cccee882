import json
import re
import signal

import pytest

from tests.cli.running import Background, Terminal, appduct
from tests.core.test_logs import entry, log
from tests.support.daemon import eventually
from tests.support.raw_app import tool

ODD = "a\n\x1b[2J"


@pytest.fixture
def app(daemon, raw_app):
    return raw_app(daemon, alias="shop").claim(run="one").declare([tool("pay")])


@pytest.fixture
def story(app):
    """A call that logs and fails, an event, and a relaunch."""
    with Background("tools", "call", "shop", "pay", "--input", json.dumps({"note": ODD})) as calling:
        call = app.receive()
        log(app, 1, entry("no stock", "error"))
        app.send("tool_error", id=call["id"], error={"type": "tool_execution_error", "message": ODD})
        calling.finish()
    app.post("failed", {"why": "x" * 200})
    app.leave(1000)
    return app.resume(run="two").declare()


def kinds(out):
    return [line["kind"] for line in map(json.loads, out.splitlines()) if "kind" in line]


def read(*words):
    code, out, _ = appduct("timeline", "--json", *words)
    assert code == 0
    return kinds(out), json.loads(out.splitlines()[-1])


def test_a_pipe_gets_every_entry_whole_and_as_text(story):
    out = re.sub(r"^[\d:.]{12}  |\d+ ms  |(?<=cursor: )[\w-]+", "", appduct("timeline").out, flags=re.M)
    assert out.splitlines() == [
        'shop  call  #1  pay  error  by cli  {"note": "a\\n\\u001b[2J"}',
        "    tool_execution_error: a\\n\\u001b[2J",
        "    Meanwhile the app logged problems (errors: 1, warnings: 0).",
        "      error console: no stock",
        "shop  log  #1  error  console  no stock",
        f'shop  event  #1  failed  {{"why": "{"x" * 200}"}}',
        "shop  relaunch  Run 2 began. The app's state may have been reset.",
        "cursor: , dropped: 0, remaining: 0",
    ]
    assert "shop" not in appduct("timeline", "shop").out


@pytest.mark.parametrize("columns", [40, 80, 140])
def test_a_terminal_gets_lines_that_fit(story, columns):
    with Terminal(columns) as terminal, Background("timeline", stdout=terminal.device) as command:
        terminal.wait_for("remaining")
        assert "| cat" in command.finish().err
    assert max(map(len, terminal.lines[:-1])) == columns and "\x1b[2J" not in terminal.text
    assert any('{"note": "a' in line for line in terminal.lines)
    assert re.findall(r"^[\d:.]+  shop  (?:── )?(\w+)", "\n".join(terminal.lines), re.M) == [
        *("call", "error", "event", "relaunch")
    ]


def test_flags_narrow_it_and_a_cursor_reads_on(story):
    expected = {
        "--kind call --kind event": "call event",
        "--problems": "call log",
        "--name fail*": "event",
        "--text XXX": "event",
        "--last 1": "event",
    }
    assert {words: " ".join(read(*words.split())[0][:-1]) for words in expected} == expected
    first, counters = read("--limit", "2")
    assert (first, counters["remaining"]) == (["call", "log"], 1)
    assert read("--since", counters["cursor"])[0] == ["event", "relaunch"]
    assert '"payloadPreview":"{\\"why"' in appduct("timeline", "--json", "--payload-max-bytes", "5").out
    assert appduct("timeline", "--json", "--since", "12").error["type"] == "invalid_request"
    assert appduct("timeline", "--follow", "--limit", "1").code == 64


def test_it_shows_the_newest_fifty_and_can_wait_for_more(app):
    log(app, 1, *["noise"] * 60)
    app.settle()
    newest, counters = read()
    assert len(newest) == 50
    assert read("--since", counters["cursor"], "--wait", "1") == ([], counters)
    with Background("timeline", "--json", "--since", counters["cursor"], "--wait", "60s") as waiting:
        app.post("late")
        assert kinds(waiting.finish().out) == ["event"]


def test_a_follower_sees_a_call_run_and_end_and_outlasts_a_restart(daemon, app):
    with (
        Background("timeline", "shop", "-f", "--json") as following,
        Background("timeline", "-f") as merged,
        Background("tools", "call", "pay") as calling,
    ):
        call = app.receive()
        eventually(lambda: kinds(following.out) == ["call"] and "running" in merged.out)
        app.send("tool_result", id=call["id"], result=7)
        calling.finish()
        eventually(lambda: '"result":7' in following.out and "result: 7" in merged.out)
        app.close()
        daemon.restart()
        app.resume(run="one", continued=True).post("after")
        eventually(lambda: kinds(following.out) == ["call", "call", "event"] and "after" in merged.out)
        daemon.call("sessions.revoke")
        code, _, err = following.finish()
        assert (code, re.findall(r"^\w+connected", err, re.M)) == (71, ["Disconnected", "Reconnected"])
        assert merged.finish(signal.SIGINT).code == 0
