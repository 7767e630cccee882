"""The steps of sdk-scenarios.json, played against appduct.app."""

import json
from collections import deque
from concurrent.futures import Future
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from appduct.app import App, AppductError
from appduct.app.session import WRONG_KEY
from appduct.protocol.tokens import proof, token_hash
from tests.app.fake_host import FakeHost
from tests.conformance.vectors import Script, load, schema

FILE = load("sdk-scenarios")
CAPABILITIES = {"logs", "nan", "pinning", "schema_validation"}


class SdkScript(Script):
    def __init__(self, **app_options):
        self.host = FakeHost(FILE["now"], FILE["random"])
        self.app = App("app", _host=self.host, **{"dispatch": lambda start: start()} | app_options)
        self.socket = self.reason = None
        self.registrations, self.calls, self.saved = {}, {}, {}
        self.new_calls = deque()
        self.errors = []
        self.error_listener = self.app.on_error(self.errors.append)
        self.app.on_state(lambda state, reason: setattr(self, "reason", reason))

    def settle(self):
        self.host.settle()

    def handshake(self, **ack):
        """Connects, and leaves the snapshots unread."""
        self.connect()
        self.acknowledge(**ack)
        return self

    def acknowledge(self, **fields):
        self.settle()
        self.accept()
        ack = {
            "status": "ok",
            "alias": "app",
            "resume_token": "r",
            "keepalive_interval_s": 15,
            "grace_s": 600,
            "events_received": 0,
        }
        session_id = self.next_frame()["session_id"]
        self.receive({"type": "session_ack", "session_id": session_id, "event_registry": True} | ack | fields)
        self.settle()

    def next_frame(self):
        assert self.socket.frames, "the SDK sent nothing"
        frame = self.socket.frames.popleft()
        schema("from_app").validate(frame)
        return frame

    def connect(self, link=FILE["link"], throws=False):
        with pytest.raises(AppductError) if throws else nullcontext():
            self.app.connect(link)

    def disconnect(self):
        self.app.close()

    def register_tool(self, tool, keep_as=None, throws=False):
        def handler(args, context):
            outcome = Future()
            # It cannot be cancelled now, so its result can really come late.
            outcome.set_running_or_notify_cancel()
            self.new_calls.append(
                SimpleNamespace(tool=tool["name"], args=args, context=context, outcome=outcome)
            )
            return outcome

        with pytest.raises(ValueError) if throws else nullcontext():
            self.registrations[keep_as] = self.app.register_tool(**tool, handler=handler)

    def register_event(self, event, keep_as=None, throws=False):
        with pytest.raises(ValueError) if throws else nullcontext():
            self.registrations[keep_as] = self.app.register_event(**event)

    def dispose(self, registration):
        self.registrations[registration].remove()

    def post(self, **event):
        self.app.post_event(**event)

    def log(self, level, message):
        self.app.log(level, message)

    def resolve(self, call, result):
        self.calls[call].outcome.set_result(result)

    def reject(self, call, message):
        self.calls[call].outcome.set_exception(RuntimeError(message))

    def progress(self, call, **progress):
        self.calls[call].context.progress(**progress)

    def accept(self, pins=None):
        (self.socket,) = self.host.dials
        assert pins in (None, list(self.socket.target.pins))
        self.socket.is_open = True
        self.socket.listener.on_open()

    def refuse(self):
        (dial,) = self.host.dials
        dial.abort()

    def present_key(self, pin):
        (dial,) = self.host.dials
        dial.drop(WRONG_KEY, pin)

    def prove(self, session_id, nonce, port, tokens):
        proofs = [proof(token_hash(token), port, self.saved[nonce]) for token in tokens]
        self.receive({"type": "session_proof", "session_id": session_id, "proofs": proofs})

    def receive(self, frame):
        self.receive_text(json.dumps(frame))

    def receive_together(self, frames):
        for frame in frames:
            self.receive(frame)

    def receive_text(self, text):
        self.socket.listener.on_message(text.encode())

    def drop(self, code, reason):
        self.socket.drop(code, reason)

    def advance(self, ms):
        self.host.advance(ms)

    def expect_frame(self, frame):
        self.check(frame, self.next_frame())

    def expect_registry(self, kind, names):
        snapshot = self.next_frame()
        assert snapshot["type"] == f"{kind}_registry_snapshot"
        descriptors = snapshot[f"{kind}s"]
        while len(descriptors) < len(names):
            delta = self.next_frame()
            self.check({"type": f"{kind}_registry_delta", "operation": "upsert"}, delta)
            descriptors.append(delta[kind])
        assert [descriptor["name"] for descriptor in descriptors] == names

    def expect_events(self, session_id, last, events, older=False):
        self._expect_batches("event", session_id, last, events, older)

    def expect_logs(self, session_id, last, logs, older=False):
        self._expect_batches("log", session_id, last, logs, older)

    def _expect_batches(self, kind, session_id, last, entries, older):
        received, number = [], None
        while number is None or number < last:
            batch = self.next_frame()
            self.check({"type": f"{kind}_batch", "session_id": session_id}, batch)
            assert number in (None, batch["first"] - 1)
            received += batch[f"{kind}s"]
            number = batch["first"] + len(batch[f"{kind}s"]) - 1
        assert number == last
        self.check(entries, received[-len(entries) :] if older else received)

    def expect_silence(self):
        assert not [frame for socket in self.host.sockets for frame in socket.frames]
        assert not self.host.dials

    def expect_closed(self, running=None, **close):
        if running is not None:
            self.expect_frame({"type": "app_closing", "running": running})
        self.check(close, self.socket.closed_with)

    def expect_call(self, tool, args, keep_as):
        call = self.calls[keep_as] = self.new_calls.popleft()
        assert (call.tool, call.args) == (tool, args)

    def expect_cancelled(self, call):
        assert self.calls[call].context.cancelled

    def expect_state(self, **state):
        self.check(state, {"state": self.app.state, "reason": self.reason})

    def expect_error(self):
        assert self.errors
        self.clear_errors()

    def expect_no_error(self):
        assert not self.errors

    def clear_errors(self):
        self.errors.clear()
