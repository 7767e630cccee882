import json
import signal
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from tests.mcp.conftest import HttpServer
from tests.mcp.host import http_call, value
from tests.support.daemon import PATIENCE_SECONDS, TWISTD
from tests.support.raw_app import tool


@pytest.fixture
def web():
    with httpx2.Client(timeout=PATIENCE_SECONDS, trust_env=False) as client:
        yield client


def failed_start(*flags):
    command = [*TWISTD, "appduct-mcp", *flags]
    finished = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert finished.returncode != 0
    assert "Traceback" not in finished.stdout + finished.stderr
    return finished.stdout + finished.stderr


def test_a_request_needs_the_token_and_a_loopback_host_and_origin(daemon, start_http, web):
    server = start_http()

    def status(**headers):
        request = http_call("appduct_list_tools")
        return web.post(server.url, json=request["json"], headers=request["headers"] | headers).status_code

    assert status(**server.headers) == 200
    assert status(Authorization=f"bearer {server.token}", Origin="http://localhost:6274") == 200
    assert status() == 401
    for wrong in ("Bearer", f"Basic {server.token}", f"Bearer {server.token[:-1]}", b"Bearer \xe9"):
        assert status(Authorization=wrong) == 401
    assert status(**server.headers, Host="shop.example") == 421
    assert status(**server.headers, Origin="https://shop.example") == 403
    assert [web.request(method, server.url).status_code for method in ("GET", "DELETE")] == [401, 401]
    server.stop()
    assert server.token[:-1] not in server.log.read_text()


def test_the_token_is_private_and_is_kept(start_http, state_dir):
    first = start_http()
    first.stop()
    path = state_dir / "mcp-token"
    assert len(bytes.fromhex(first.token)) == 32
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert start_http().token == first.token


def test_a_token_as_an_editor_saves_it(daemon, start_http, state_dir, web):
    (state_dir / "mcp-token").touch(0o600)
    (state_dir / "mcp-token").write_bytes(b"\xef\xbb\xbf" + b"t" * 40 + b"\r\n")
    web.headers["Authorization"] = "Bearer " + "t" * 40
    assert web.post(start_http().url, **http_call("appduct_list_tools")).status_code == 200


@pytest.mark.parametrize(
    ("text", "mode", "cause"), [("", 0o600, "32 or more"), ("t" * 40, 0o644, "other users")]
)
def test_a_weak_token_stops_the_start(state_dir, text, mode, cause):
    (state_dir / "mcp-token").write_text(text)
    (state_dir / "mcp-token").chmod(mode)
    assert cause in failed_start("--port", "0")


def test_a_missing_or_taken_port_is_named(state_dir):
    assert "--port is required" in failed_start()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Cannot listen on port {port}" in failed_start("--port", port)


def test_a_stop_cuts_off_an_open_request_and_removes_the_result_files(daemon, raw_app, start_http, web):
    app = raw_app(daemon).claim().declare([tool("run", timeout_ms=600_000)])
    server = start_http()
    web.headers.update(server.headers)

    def start_call(pool):
        request = http_call("appduct_call_tool", {"name": "run", "resultMaxBytes": 1})
        return pool.submit(web.post, server.url, **request)

    with ThreadPoolExecutor() as pool:
        response = start_call(pool)
        app.answer([1])
        path = Path(value(response.result().json()["result"])["path"])
        assert json.loads(path.read_text()) == [1]
        start_call(pool)
        app.receive()
        server.stop()
    assert app.receive()["type"] == "tool_cancel"
    assert not path.parent.exists()
    assert "Traceback" not in server.log.read_text()


def test_the_process_exits_when_its_server_thread_dies(state_dir):
    # A server that is told to exit, though nobody stopped the service, ends its thread as a crash would.
    script = """
import gc, signal, uvicorn
from twisted.scripts.twistd import run

def end_the_server(*_):
    next(found for found in gc.get_objects() if type(found) is uvicorn.Server).should_exit = True

signal.signal(signal.SIGUSR2, end_the_server)
run()
"""
    server = HttpServer(state_dir, ["python", "-c", script, "-n", "--pidfile=", "appduct-mcp", "--port", "0"])
    try:
        server.wait_until_ready().process.send_signal(signal.SIGUSR2)
        assert server.process.wait(PATIENCE_SECONDS) == 1
    finally:
        server.stop()
    assert "The HTTP server has ended" in server.log.read_text()
