"""What the server refuses, and what a peer can cost it."""

import http.client
import socket
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from twisted.internet.protocol import Factory, Protocol
from twisted.internet.task import Clock
from twisted.internet.testing import StringTransport
from websockets.exceptions import ConnectionClosed, InvalidStatus

from appduct.inspector.door import MOST_STRANGERS, STRANGER_SECONDS, Door
from tests.inspector.running import Page
from tests.support.daemon import PATIENCE_SECONDS, eventually
from tests.support.raw_app import tool


def get(inspector, path="/", method="GET", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", inspector.port, PATIENCE_SECONDS)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def dial(inspector):
    return socket.create_connection(("127.0.0.1", inspector.port), PATIENCE_SECONDS)


def close_code(websocket):
    with pytest.raises(ConnectionClosed) as closed:
        websocket.recv(PATIENCE_SECONDS)
    return closed.value.rcvd and closed.value.rcvd.code


def test_only_its_own_host_and_origin_are_served_and_only_its_own_files(inspector):
    status, headers, body = get(inspector)
    policy = dict(each.split(" ", 1) for each in headers["Content-Security-Policy"].split("; "))
    assert status == 200 and inspector.token.encode() not in body
    assert (policy["default-src"], policy["script-src"], policy["style-src"]) == (
        "'none'",
        "'self'",
        "'self'",
    )
    assert (policy["frame-ancestors"], policy["connect-src"]) == (
        "'none'",
        f"ws://127.0.0.1:{inspector.port}",
    )
    assert (headers["Referrer-Policy"], headers["Set-Cookie"]) == ("no-referrer", None)
    assert get(inspector, "/main.js", Host=f"localhost:{inspector.port}")[0] == 200

    for host in f"shop.test:{inspector.port}", f"127.0.0.1:{inspector.port}.shop.test", "127.0.0.1", "":
        assert get(inspector, Host=host)[0] == 403
    for origin in "http://shop.test", "http://127.0.0.1:1", f"{inspector.origin}0", "null", None:
        assert origin is None or get(inspector, Origin=origin)[0] == 403
        with pytest.raises(InvalidStatus, match="403"), inspector.socket(origin=origin):
            pass
    for path in "/../api.py", "/%2e%2e/api.py", "/types.d.ts", "//main.js":
        assert get(inspector, path)[0] == 404
    assert get(inspector, method="POST")[0] == 405


def test_nothing_is_answered_without_the_token_and_only_the_pages_methods_with_it(inspector, api, daemon):
    for first in "", inspector.token[:-1], f"{inspector.token}x", b"\xff", '{"id":1,"method":"overview"}':
        with inspector.socket() as stranger:
            stranger.send(first)
            with suppress(ConnectionClosed):
                stranger.send(inspector.token)
            assert close_code(stranger) == 4401

    for method, params in ("daemon.shutdown", {}), ("tools.call", {}), ("timeline.read", {"selector": 7}):
        assert api.answer(method, **params)["error"]["type"] == "invalid_request"
    assert api.ask("overview")["sessions"] == daemon.call("sessions.list") == []
    api.socket.send("[" * 5000)
    assert close_code(api.socket) == 4400


def test_peers_that_flood_or_stall_are_dropped_and_keep_no_page_out(inspector, api):
    host = b"Host: 127.0.0.1:%d\r\n" % inspector.port
    for start in b"GET /", b"POST / HTTP/1.1\r\n%bContent-Length: 999999999\r\n\r\n" % host:
        with dial(inspector) as flooder, pytest.raises(ConnectionError):
            flooder.sendall(start)
            for _ in range(1024):
                flooder.sendall(b"x" * 65536)
    with inspector.socket() as stranger, closing(Page(inspector)) as page:
        for websocket in stranger, page.socket:
            with suppress(ConnectionClosed):
                websocket.send("x" * 2_000_000)
            assert close_code(websocket) is None

    with ExitStack() as held:
        stalled = [held.enter_context(dial(inspector)) for _ in range(MOST_STRANGERS + 1)]
        with pytest.raises(ConnectionResetError):
            stalled[0].recv(1)
        assert get(inspector)[0] == 200
        assert api.ask("overview")["sessions"] == []


def test_a_stranger_has_only_so_long():
    class Transport(StringTransport):
        def setTcpNoDelay(self, enabled):
            pass

    door = Door(Factory.forProtocol(Protocol), Clock())
    stranger, page = door.buildProtocol(None), door.buildProtocol(None)
    for visit in stranger, page:
        visit.makeConnection(Transport())
    page.admit()
    door.clock.advance(STRANGER_SECONDS - 1)
    stranger.dataReceived(b"still here")
    assert not stranger.transport.disconnected
    door.clock.advance(1)
    assert (stranger.transport.disconnected, page.transport.disconnected) == (True, False)


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads a process's memory from /proc")
def test_a_page_that_asks_and_does_not_read_costs_little_and_loses_nothing(inspector, api, daemon, raw_app):
    def peak_megabytes():
        return (
            int(Path(f"/proc/{inspector.process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            / 1024
        )

    app = raw_app(daemon).claim().declare([tool("large")])
    tag = api.ask("call.start", session=app.id, name="large", args="{}")["tag"]
    app.answer("x" * 200_000)
    eventually(lambda: api.ask("call.find", tag=tag).get("isOver"))
    before = peak_megabytes()
    with closing(Page(inspector, max_queue=1)) as deaf:
        for _ in range(400):
            deaf.send("call.find", tag=tag)
        for _ in range(10):
            assert len(api.ask("overview")["sessions"]) == 1
        assert peak_megabytes() - before < 20
        assert all(len(deaf.socket.recv(PATIENCE_SECONDS)) > 200_000 for _ in range(400))
