"""The steps of daemon-scenarios.json, played against a real daemon."""

import json
import socket as sockets
import time
from contextlib import ExitStack, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.conformance.vectors import Script, matches, schema
from tests.support.daemon import PATIENCE_SECONDS, RpcError, eventually
from tests.support.raw_app import UNVERIFIED_TLS, token_of


class DaemonScript(Script):
    def __init__(self, daemon):
        self.daemon = daemon
        self.saved, self.sockets, self.requests = {}, {}, {}
        self._links = []
        self._opened = ExitStack()
        self._is_stopping = False
        if daemon.process is None or daemon.process.poll() is not None:
            daemon.start()

    def clean_up(self):
        self._opened.close()
        if self._is_stopping:
            self.start_daemon()
        for session_id in self._links:
            with suppress(RpcError):
                self.daemon.call("sessions.revoke", selector=session_id)

    def link(self, keep_as="link", params=None):
        link = self.daemon.call("link.create", **params or {})
        self._links.append(link["sessionId"])
        self.saved |= {f"{keep_as}.id": link["sessionId"], f"{keep_as}.token": token_of(link)}

    def open(self, socket="main", transport="native"):
        status = self.daemon.call("daemon.status")
        if transport == "web":
            url, tls = f"ws://127.0.0.1:{status['webPort']}", None
        else:
            url, tls = f"wss://127.0.0.1:{status['wssPort']}", UNVERIFIED_TLS
        connection = connect(url, ssl=tls, proxy=None, ping_interval=None, open_timeout=PATIENCE_SECONDS)
        self.sockets[socket] = self._opened.enter_context(connection)

    def send(self, frame, socket="main"):
        self.send_text(json.dumps(frame), socket)

    def send_text(self, text, socket="main"):
        self.sockets[socket].send(text)

    def send_together(self, frames, socket="main"):
        # One write, so that the daemon holds the later frames when it reads the first.
        connection = self.sockets[socket]
        with connection.protocol_mutex:
            for frame in frames:
                connection.protocol.send_text(json.dumps(frame).encode())
            connection.socket.sendall(b"".join(connection.protocol.data_to_send()))

    def send_bytes(self, hex, asText, socket="main"):
        self.sockets[socket].send(bytes.fromhex(hex), text=asText)

    def close(self, code, reason, socket="main"):
        self.sockets[socket].close(code, reason)

    def abort(self, socket="main"):
        self.sockets[socket].socket.shutdown(sockets.SHUT_RDWR)

    def expect_frame(self, frame, socket="main"):
        received = json.loads(self.sockets[socket].recv(PATIENCE_SECONDS))
        schema("from_daemon").validate(received)
        self.check(frame, received)

    def expect_close(self, socket="main", **close):
        with pytest.raises(ConnectionClosed) as closed:
            self.sockets[socket].recv(PATIENCE_SECONDS)
        received = closed.value.rcvd
        assert received, "the socket ended with no close frame"
        self.check(close, {"code": received.code, "reason": received.reason})

    def request(self, method, params, **outcome):
        self.begin(None, method, params)
        self.finish(None, **outcome)

    def begin(self, keep_as, method, params):
        self.requests[keep_as] = self.daemon.rpc.send(method, **params)

    def finish(self, request, **outcome):
        try:
            actual = {"result": self.daemon.rpc.result(self.requests.pop(request))}
        except RpcError as error:
            actual = {"error": error.type}
        self.check(outcome, actual)

    def poll(self, method, params, result):
        with suppress(AssertionError):
            eventually(lambda: matches(result, self.daemon.call(method, **params)))
        self.request(method, params, result=result)

    def stop_daemon(self):
        self._is_stopping = True
        self.daemon.call("daemon.shutdown")

    def start_daemon(self):
        self.daemon.process.wait(PATIENCE_SECONDS)
        self.daemon.start()
        self._is_stopping = False

    def sleep(self, ms):
        time.sleep(ms / 1000)
