import json

import pytest

from tests.support.daemon import RpcError
from tests.support.raw_app import tool


def exchange(rpc, line):
    rpc.socket.sendall(line + b"\n")
    return rpc.lines.readline()


def request(method, params):
    return b'{"jsonrpc":"2.0","id":1,"method":"%b","params":%b}' % (method, params)


def test_bad_lines_are_answered_and_the_connection_lives(daemon):
    cases = [
        (b"{nope", -32700, None),
        (b'{"jsonrpc":"2.0","id":7,"method":5,', -32700, None),
        (b'{"jsonrpc":"2.0","id":1,"method":"\xff"}', -32700, None),
        (request(b"sessions.list", b"[" * 200_000 + b"]" * 200_000), -32700, None),
        (b"[]", -32600, None),
        (b'{"id":7,"method":"sessions.list"}', -32600, 7),
        (b'{"jsonrpc":"2.0","id":{},"method":"sessions.list"}', -32600, None),
        (b'{"jsonrpc":"2.0","id":"a","method":"nope"}', -32601, "a"),
        (request(b"sessions.list", b"[]"), -32000, 1),
        (b" " * (10 * 1024 * 1024) + b"{}", -32600, None),
    ]
    for line, code, request_id in cases:
        reply = json.loads(exchange(daemon.rpc, line))
        assert (reply["error"]["code"], reply["id"]) == (code, request_id), line[:60]
    assert daemon.call("sessions.list") == []


def test_a_request_of_exactly_the_limit_is_read_and_a_notification_is_not_answered(daemon):
    daemon.rpc.socket.sendall(b'\r\n{"jsonrpc":"2.0","method":"link.create"}\r\n')
    line = request(b"daemon.status", b'{"unknown":1}').ljust(1024 * 1024)
    assert json.loads(exchange(daemon.rpc, line))["result"]["pendingLinks"] == 1


def test_a_wrong_param_is_named(daemon, raw_app):
    raw_app(daemon).claim()
    cases = [
        ("events.since", {"limit": 0}, "limit"),
        ("events.since", {"since": -1}, "since"),
        ("events.since", {"since": None}, "since"),
        ("events.since", {"payloadMaxBytes": True}, "payloadMaxBytes"),
        ("events.wait", {}, "name"),
        ("events.subscribe", {"kinds": ["nope"]}, "kinds"),
        ("tools.list", {"filter": "😀" * 129}, "filter"),
        ("tools.call", {"name": "a", "args": [1]}, "args"),
        ("tools.call", {"name": "a", "args": {}, "waitFor": {"name": 1}}, "waitFor.name"),
        ("link.create", {"addressOverride": "laptop"}, "addressOverride"),
        ("link.create", {"alias": "Pixel 8"}, "alias"),
        ("link.create", {"ttlSeconds": 10**30}, "ttlSeconds"),
    ]
    for method, params, named in cases:
        with pytest.raises(RpcError, match=f"`{named}") as refused:
            daemon.call(method, **params)
        assert refused.value.type == "invalid_request"


def test_users_json_passes_exactly_and_on_one_line(daemon, raw_app):
    app = raw_app(daemon).claim().declare([tool("echo")])
    exact = '{"z":9007199254740993,"a":1.50,"big":1e999,"deep":%s}' % ("[" * 500 + "]" * 500)
    pretty = exact.replace(",", ",\r\n  ")

    daemon.rpc.socket.sendall(request(b"tools.call", b'{"name":"echo","args":%b}' % exact.encode()) + b"\n")
    frame = app.socket.recv()
    app.send_with_raw("event", "payload", pretty, name="e", ts=1)
    app.send_with_raw("tool_result", "result", pretty, id=json.loads(frame)["id"])

    assert exact in frame
    assert exact.encode() in daemon.rpc.lines.readline()
    assert exact.encode() in exchange(daemon.rpc, request(b"events.since", b"{}"))


def test_half_an_emoji_becomes_a_replacement_character_in_both_directions(daemon, raw_app):
    app = raw_app(daemon).claim().declare([tool("echo")])
    call = daemon.rpc.send("tools.call", name="echo", args={"text": "a\ud83d"})
    assert app.answer("\ude00b")["args"] == {"text": "a\ufffd"}
    assert daemon.rpc.result(call)["result"] == "\ufffdb"


def test_a_frame_nested_too_deeply_is_refused_and_hides_no_event(daemon, raw_app):
    app = raw_app(daemon).claim()
    app.post("before")
    app.send_with_raw("event", "payload", "[" * 120_000 + "]" * 120_000, name="deep", ts=1)
    assert app.close_frame() == (1008, "invalid_json")
    assert [event["data"]["name"] for event in daemon.call("events.since")["events"]] == ["before"]
    assert "nested too deeply" in (daemon.state_dir / "daemon.log").read_text()


def test_a_caller_that_leaves_cancels_its_call(daemon, raw_app):
    app = raw_app(daemon).claim().declare([tool("work")])
    caller = daemon.connect()
    caller.send("tools.call", name="work", args={})
    call = app.receive()
    caller.close()
    assert app.receive() == {
        "type": "tool_cancel",
        "session_id": app.id,
        "id": call["id"],
        "reason": "connection_closed",
    }
