import json
import os
import subprocess

import pytest

from tests.mcp.host import HANDSHAKE, MODERN, failure, value
from tests.support.daemon import BIN, PATIENCE_SECONDS

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 0,
    "method": "initialize",
    "params": {"protocolVersion": HANDSHAKE, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}},
}


def test_closing_stdin_during_a_call_ends_the_server_and_the_call(host, app):
    host.start("wait_for_event", {"name": "never", "timeoutMs": 1_500_000})
    host.start("call_tool", {"name": "run"})
    app.receive()
    assert host.close() == 0
    assert app.receive()["type"] == "tool_cancel"


def test_a_first_run_writes_only_json_rpc_and_its_daemon_holds_no_pipe(start_host, monkeypatch):
    monkeypatch.setenv("PYTHONWARNINGS", "always")
    host = start_host(stderr=subprocess.PIPE)
    assert failure(host.use("list_tools")).startswith("no_session: ")
    assert host.close() == 0
    assert len(host.seen) == 2
    with host.process.stderr as stderr:
        os.set_blocking(stderr.fileno(), False)
        while os.read(stderr.fileno(), 65536):  # Raises if anything still holds the other end.
            pass


@pytest.mark.parametrize(
    ("line", "request_id", "code"),
    [
        (b"not json", None, -32700),
        (b'{"jsonrpc":"2.0","id":"a","method":"ping","params":{"x":"\\ud83d"}}', "a", -32700),
        (b'{"jsonrpc":"2.0","id":"a","method":"ping","params":{"x":"\xff"}}', "a", -32700),
        (b'{"jsonrpc":"2.0","id":"a","method":"ping","params":%b}' % (b"[" * 300 + b"]" * 300), "a", -32700),
        (b'{"jsonrpc":"2.0","id":"a","method":"ping","params":{"x":%b}}' % (b"9" * 5000), "a", -32700),
        (b'{"jsonrpc":"2.0","id":"a","method":"ping","params":[]}', "a", -32600),
        (b'{"jsonrpc":"2.0","id":1.5,"method":"ping"}', None, -32600),
        (b"[]", None, -32600),
    ],
    ids=["text", "surrogate", "bytes", "deep", "long-number", "params", "id", "batch"],
)
def test_a_line_that_is_no_request_is_refused_and_the_server_lives(start_host, line, request_id, code):
    host = start_host()
    host.write_line(line)
    assert host.reply(request_id)["error"]["code"] == code
    assert host.request("ping") == {}


def test_only_requests_are_answered(start_host):
    host = start_host()
    host.write_line(b'\r\n\n{"jsonrpc":"2.0","method":"notifications/cancelled","params":3}')
    host.write(id=None, method="notifications/initialized")
    host.write(id=77, result=3)
    host.request("ping")
    assert len(host.seen) == 2


def test_one_connection_keeps_to_one_generation(start_host):
    host = start_host()
    host.version = MODERN
    assert host.reply(host.send("tools/list"))["error"]["code"] == -32600


def test_a_client_may_write_everything_before_it_reads(state_dir):
    requests = [INITIALIZE, *({"jsonrpc": "2.0", "id": n, "method": "tools/list"} for n in range(1, 300))]
    with subprocess.Popen([BIN / "appduct", "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(
            b"".join(json.dumps(request).encode() + b" " * 999 + b"\r\n" for request in requests)
        )
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in requests]
    assert sorted(reply["id"] for reply in replies if "result" in reply) == list(range(300))


def test_stdin_and_stdout_may_be_files(state_dir, tmp_path):
    (tmp_path / "in").write_text(json.dumps(INITIALIZE))
    with open(tmp_path / "in") as stdin, open(tmp_path / "out", "w") as stdout:
        subprocess.run(
            [BIN / "appduct", "mcp"], stdin=stdin, stdout=stdout, timeout=PATIENCE_SECONDS, check=True
        )
    assert json.loads((tmp_path / "out").read_text())["result"]["serverInfo"]["name"] == "appduct"


def test_the_state_dir_flag_selects_the_daemon(app, start_host, state_dir, tmp_path):
    env = os.environ | {"APPDUCT_STATE_DIR": "/dev/null/unusable"}
    assert value(start_host("--state-dir", state_dir, env=env).use("list_tools"))["session"] == "phone"
