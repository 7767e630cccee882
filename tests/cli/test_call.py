import codecs
import os
import signal

import pytest

from appduct.cli.call_arguments import read_input
from appduct.protocol.errors import AppductError
from tests.cli.running import Background, Terminal, appduct
from tests.support.daemon import PATIENCE_SECONDS, eventually
from tests.support.raw_app import tool

EXACT = '{"id":9007199254740993,"price":1.10,"huge":1e999,"long":%s}' % ("7" * 5000)
SAVED = '{\r\n\t"name": "Zoë 😀",\r\n\t"n": 1.50\r\n}\r\n'


@pytest.fixture
def app(daemon, raw_app):
    return raw_app(daemon).claim().declare([tool("work", timeout_ms=600_000)])


def call(*words, **options):
    return Background("tools", "call", "work", *words, **options)


def test_a_call_sends_no_arguments_by_default_and_prints_the_result(app):
    with call("--json") as running:
        assert app.answer({"total": 5})["args"] == {}
        assert running.finish() == (0, '{"ok":true,"data":{"total": 5}}\n', "")


@pytest.mark.parametrize("form", [[], ["--pretty"], ["--json"], ["--json", "--pretty"]])
def test_digits_are_exact_both_ways(app, form):
    with call("--input", EXACT, *form) as running:
        frame = app.socket.recv(PATIENCE_SECONDS)
        assert EXACT in frame
        call_id = frame.partition('"id":"')[2].partition('"')[0]
        app.send_with_raw("tool_result", "result", EXACT, id=call_id)
        out = running.finish().out
    assert EXACT in "".join(out.split())
    assert (out.count("\n") > 1) == ("--pretty" in form)


@pytest.mark.parametrize(("result", "printed"), [([1], "[1]\n"), (None, "null\n"), ("x", '"x"\n')])
def test_any_json_is_a_result(app, result, printed):
    with call() as running:
        app.answer(result)
        assert running.finish() == (0, printed, "")


def test_input_from_stdin_with_line_breaks(app, tmp_path):
    (tmp_path / "input").write_bytes(SAVED.encode("utf-16"))
    with (tmp_path / "input").open("rb") as stdin, call("--input", "-", stdin=stdin) as running:
        assert app.answer(1)["args"] == {"name": "Zoë 😀", "n": 1.5}
        assert running.finish().code == 0


@pytest.mark.parametrize(
    "saved",
    [
        *(SAVED.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        codecs.BOM_UTF16_BE + SAVED.encode("utf-16-be"),
    ],
)
def test_a_file_is_read_as_it_was_saved(tmp_path, saved):
    (tmp_path / "input.json").write_bytes(saved)
    assert bytes(read_input(f"@{tmp_path}/input.json")) == SAVED.strip().encode()


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ('{"name": "Zoë"}'.encode("cp1252"), "not UTF-8"),
        (b"", "empty"),
        (b'{"a": 1 x}', "line 1 column 9"),
        (b'{"a": -Infinity}', "-Infinity"),
        (b'{} , "caller": "mcp"', "Extra data"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (b" " * 3_000_000, "too large"),
        (None, "No such file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, saved, cause):
    path = tmp_path / "input.json"
    if saved is not None:
        path.write_bytes(saved)
    with pytest.raises(AppductError) as raised:
        read_input(f"@{path}")
    assert cause in raised.value.message and str(path) in raised.value.message


def test_bad_input_exits_65_and_nothing_reaches_the_app(app, tmp_path):
    (tmp_path / "large").write_text('{"a": "%s"}' % ("x" * 300_000))
    for given in '{"x": NaN}', "[1]", "{x: 1}", "", b'{"a": "\xff"}', f"@{tmp_path}/large":
        assert appduct("tools", "call", "work", "--input", given).code == 65
    with call("--input", '{"first": true}'):
        assert app.answer(1)["args"] == {"first": True}


def test_an_apps_error_keeps_its_type_and_details(app):
    error = {"type": "tool_execution_error", "message": "No\nstock\x1b", "details": {"id": 9007199254740993}}
    with call("--json") as running:
        app.send("tool_error", id=app.receive()["id"], error=error)
        outcome = running.finish()
    assert (outcome.code, outcome.error) == (72, error)
    with call() as running:
        app.send("tool_error", id=app.receive()["id"], error=error)
        assert running.finish().err.splitlines() == [
            r"tool_execution_error: No\nstock\u001b",
            'Details: {"id":9007199254740993}',
        ]


def test_timeout(app):
    outcome = appduct("tools", "call", "work", "--timeout", "1000", "--json")
    assert (outcome.code, outcome.error["type"], outcome.error["details"]["sent"]) == (
        72,
        "tool_timeout",
        True,
    )


def test_policy_exits_77(start_daemon, raw_app):
    raw_app(start_daemon(policy={"default": "prompt"})).claim().declare([tool("work")])
    assert appduct("tools", "call", "work").code == 77


def test_ctrl_c_cancels_the_call_in_the_app(app):
    with call("--json") as running:
        sent = app.receive()
        outcome = running.finish(signal.SIGINT)
    assert (outcome.code, outcome.error["type"]) == (130, "interrupted")
    cancel = app.receive()
    assert (cancel["type"], cancel["id"]) == ("tool_cancel", sent["id"])


def test_ctrl_c_during_the_wait_keeps_the_calls_result(app):
    app.declare([tool("work")], [{"name": "declared", "description": "Known."}])
    with call("--wait-for", "never") as running:
        app.answer({"order": 7})
        eventually(lambda: "Nearest" in running.err)
        outcome = running.finish(signal.SIGINT)
    assert outcome.code == 130
    assert '"called":true,"result":{"order": 7}' in outcome.err


def test_progress_is_shown_on_a_terminal_only(app):
    def report_progress():
        call_id = app.receive()["id"]
        app.send("tool_call_progress", id=call_id, progress=0.5, message="half\x1b[2J")
        return call_id

    with Terminal() as terminal, call(stderr=terminal.device) as running:
        call_id = report_progress()
        terminal.wait_for(r"[0.5] half\u001b[2J")
        app.send("tool_result", id=call_id, result=1)
        assert running.finish().out == "1\n"
    with call() as running:
        app.send("tool_result", id=report_progress(), result=1)
        assert running.finish() == (0, "1\n", "")


def test_wait_for_takes_an_event_posted_before_the_result_but_not_before_the_call(app):
    app.post("done", "earlier")
    app.settle()
    with call("--wait-for", "do*", "--json") as running:
        sent = app.receive()
        app.send("event", name="done", ts=7, payload={"order": 1})
        app.send("tool_result", id=sent["id"], result="started")
        data = running.finish().data
    event = {"name": "done", "payload": {"order": 1}, "ts": 7, "seq": 2, "dropped": 0}
    assert data == {"result": "started", "event": event | {"sessionId": app.id, "alias": app.ack["alias"]}}


def test_a_failed_wait_still_shows_the_calls_result(app):
    with call("--wait-for", "done", "--wait-timeout", "50") as running:
        app.answer("receipt-17")
        code, _, err = running.finish()
    assert code == 72 and "receipt-17" in err


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_call_loads_no_heavy_library(app, form):
    with call(*form, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}) as running:
        app.answer({"total": 5})
        code, _, err = running.finish()
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in err.splitlines()}
    heavy = {
        "twisted",
        "autobahn",
        "mcp",
        "jsonschema",
        "cryptography",
        "attr",
        "attrs",
        "asyncio",
        "locale",
        "socket",
    }
    assert code == 0 and "click" in loaded and not loaded & heavy


def test_a_timeout_above_the_tools_own_is_accepted_with_a_note(app):
    app.declare([tool("work", timeout_ms=20_000)])
    with call("--timeout", "60000", "--json") as running:
        app.answer(1)
        outcome = running.finish()
    assert outcome.data == 1 and "20000" in outcome.err


def test_key_value_words_are_the_args_and_the_schema_says_what_is_text(daemon, raw_app):
    properties = {"sku": {"type": "string"}, "zip": {"anyOf": [{"type": "string"}, {"type": "null"}]}}
    app = raw_app(daemon).claim().declare([tool("work", input_schema={"properties": properties})])
    words = "sku=123", "zip=1e3", "n=1.10", "on=true", "tags=[1]", "note=a=b é", "none=", "nan=NaN", "two=1,2"
    with call(*words) as running:
        frame = app.socket.recv(PATIENCE_SECONDS)
        running.finish(signal.SIGINT)
    assert frame.endswith(
        '"args":{"sku":"123","zip":"1e3","n":1.10,"on":true,"tags":[1],"note":"a=b é","none":"","nan":"NaN",'
        '"two":"1,2"}}'
    )


@pytest.mark.parametrize(("given", "ms"), [("5s", 5000), ("1.5m", 90_000), ("2500ms", 2500)])
def test_a_timeout_may_have_a_unit(daemon, raw_app, given, ms):
    app = raw_app(daemon).claim().declare([tool("work", timeout_ms=1000)])
    with call("--timeout", given) as running:
        app.answer(None)
        assert f"the {ms} ms asked for" in running.finish().err


def test_a_session_in_place_of_a_tool_is_told_to_name_one(app):
    outcome = appduct("tools", "call", "device")
    assert (outcome.code, "Name a tool" in outcome.err) == (64, True)


@pytest.mark.parametrize(("rows", "is_told"), [(24, True), (60, False)])
def test_a_qr_code_that_does_not_fit_ends_with_how_to_see_it(daemon, rows, is_told):
    with Terminal() as terminal:
        terminal.resize(80, rows)
        streams = {"stdout": terminal.device, "stderr": terminal.device}
        with Background("sessions", "link", "--qr", "--scheme", "shop", **streams) as running:
            running.finish()
        assert ("zoom out" in terminal.wait_for("Session").splitlines()[-1]) == is_told
