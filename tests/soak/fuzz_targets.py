"""What must hold for any input, and the inputs that the fuzzer starts from."""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from appduct.control.rawjson import decode
from appduct.daemon.caller import Caller
from appduct.protocol import frames, link, signature
from appduct.protocol.closes import Refusal
from appduct.protocol.descriptors import read_event, read_tool
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable
from tests.core.world import World, event
from tests.soak import fuzz_openings, fuzz_redaction, fuzz_store
from tests.soak.trial import ROOT
from tests.support.raw_app import tool

SCHEMA = {
    "type": "object",
    "properties": {
        "sku": {"type": ["string", "null"], "default": "A1"},
        "size": {"enum": ["s", 1, None]},
        "kind": {"oneOf": [{"const": 1}, {"type": "boolean"}]},
        "parts": {"type": "array", "items": {"$ref": "#/$defs/part"}},
    },
    "required": ["sku"],
    "$defs": {"part": {"anyOf": [{"$ref": "#"}, {"type": "object", "additionalProperties": False}]}},
}
TOOL = tool("sum", input_schema=SCHEMA, group="a/b", timeout_ms=2000, annotations={"readOnlyHint": True})
EVENT = event("tick", payload_schema=SCHEMA)
# Far above what the renderer's own caps add up to.
LONGEST_SIGNATURE = 200_000


class Target(NamedTuple):
    check: Callable[[bytes], None]
    seeds: Callable[[], list[bytes]]


def encoded(values):
    return [json.dumps(value).encode() for value in values]


def strict_json(text):
    """By a decoder other than the product's. Numbers stay text, since they may be of any size."""

    def refuse(constant):
        raise ValueError(f"{constant} is not JSON")

    return json.loads(text.decode(), parse_int=str, parse_float=str, parse_constant=refuse)


def check_frame(data):
    for read in frames.decode_opening_frame, lambda text: frames.decode_session_frame(text, "s1"):
        with suppress(Refusal):
            frame = read(data)
            assert strict_json(data)["type"] == frame.__struct_config__.tag
            if isinstance(frame, frames.Delta):
                frame.change()


def check_session(data):
    """The frame meets a run that has a call in flight, and is followed by a relaunch."""
    world, output = World(eventBufferSize=4), Lines()
    caller = Caller(world.methods, world.sessions.feed, output)
    app = world.app([TOOL], [EVENT], run="r1", posted=1, logs_posted=1)
    app.batch(1, "tick")

    def ask(method, **params):
        caller.take_line(
            json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).encode()
        )

    ask("events.subscribe")
    ask("logs.since", waitMs=500)
    ask("tools.call", name="sum", args={}, waitFor={"name": "tick"})
    text = data.replace(b'"s1"', json.dumps(app.id).encode())
    with suppress(Refusal):
        app.send_text(text.replace(b'"c"', json.dumps(app.socket.frames[-1]["id"]).encode()))
    app.leave()
    app.resume(run="r2").declare().batch(1, "last")
    world.clock.pump([3600, 3600])
    assert not caller.pending and len(output.replies) == 3, "a request was not answered once"
    ask("logs.since")
    ask("events.since")
    page = output.replies[-1]["result"]
    seqs = [int(each["seq"]) for each in page["events"]]
    assert seqs == sorted(set(seqs)) and page["events"][-1]["data"]["name"] == "last"
    assert int(page["dropped"]) == int(page["cursor"]) - len(seqs), "a gap was not counted"


def frame_seeds():
    run = {"protocol_version": 2, "run": "r", "posted": 3, "logs_posted": 1, "continued": True}
    answer = {"id": "c", "after": 1, "logs_after": 0, "redact": True}
    tick = {"name": "tick", "ts": 1, "payload": {"n": 1}}
    log = {"name": "console", "ts": 1, "level": "error", "message": 'token="a" Bearer b9 {"password": [1]}'}
    request = {"method": "GET", "url": "http://u:p@localhost/?key=1", "ms": 1.5, "status": 500, "body": "x"}
    bodies = [
        ("session_hello", {"nonce": "n"}),
        ("session_claim", {**run, "token": "t", "device_model": "Pixel"}),
        ("session_resume", {**run, "resume_token": "t", "keeps_pairing": True}),
        ("tool_registry_snapshot", {"tools": [TOOL]}),
        ("event_registry_snapshot", {"events": [EVENT]}),
        ("tool_registry_delta", {"operation": "upsert", "tool": TOOL}),
        ("event_registry_delta", {"operation": "upsert", "event": EVENT}),
        ("event_registry_delta", {"operation": "remove", "name": "tick"}),
        ("tool_result", {**answer, "result": [1, {"password": "p"}]}),
        ("tool_error", {**answer, "error": {"type": "tool_timeout", "message": "Late.", "details": {}}}),
        ("tool_call_progress", {"id": "c", "progress": 0.5, "message": "Half."}),
        ("event", tick),
        ("event_batch", {"first": 3, "events": [tick, {"name": "odd", "ts": 2, "payload_error": "NaN."}]}),
        (
            "log_batch",
            {"first": 1, "logs": [{**log, "stack": ["f"], "count": 2}, {**log, "request": request}]},
        ),
        ("run_alive", {}),
        ("receipt_request", {}),
        ("app_closing", {"running": ["c"]}),
    ]
    return encoded({"type": type, "session_id": "s1", **fields} for type, fields in bodies)


def check_link(data):
    with suppress(AppductError):
        payload = link.base64url(data)
        assert link.encode_payload(link.decode_payload(payload)) == payload
    try:
        found, pin = link.parse_link(data.decode(errors="replace"))
    except AppductError:
        return
    payload = link.encode_payload(found)
    assert link.parse_link(link.deep_link("shop", payload, pin)) == (found, pin or None)
    assert link.parse_link(link.page_link("http://localhost/#/cart", payload)) == (found, None)


def link_seeds():
    cases = json.loads((ROOT / "fixtures/links.json").read_text())["payloads"]
    valid = [case["payload"] for case in cases if case["valid"]]
    return [
        *(case["payload"].encode() for case in cases),
        *(link.deep_link("shop", payload, "sha256/a+b=").encode() for payload in valid),
        *(base64.urlsafe_b64decode(payload + "==") for payload in valid),
    ]


class Lines:
    """A caller's output."""

    def __init__(self):
        self.replies = []

    def user(self):
        return "dev"

    def send_reply(self, line):
        reply = self._read(line if isinstance(line, bytes) else b"".join(line.pieces))
        assert ("result" in reply) != ("error" in reply)
        assert "result" in reply or reply["error"]["data"]["type"] != "internal_error", "internal_error"
        self.replies.append(reply)

    def send_notification(self, lines):
        for line in lines.splitlines(keepends=True):
            assert "id" not in self._read(line)

    def _read(self, line):
        assert line.index(b"\n") == len(line) - 1, "not one line"
        message = strict_json(line)
        assert message["jsonrpc"] == "2.0"
        return message


def check_request(data):
    """The request meets a live session. Its length picks what happens first to anything left waiting."""
    line = data.replace(b"\n", b" ")
    world, output = World(eventBufferSize=2), Lines()
    run = {"run": "r"} if len(line) % 2 else {}
    app = world.app([TOOL, tool("plain")], [EVENT], alias="shop", **run)
    if run:
        app.send("log_batch", first=2, logs=[{"name": "log", "ts": 1, "level": "error", "message": "é"}])
    for _ in range(3):
        app.post("tick", payload={"text": "é" * 20})
    # The fake socket's own decoder would stumble on numbers that the daemon rightly passes on.
    app.socket.send_frame = lambda frame: app.socket.frames.append(strict_json(frame))
    caller = Caller(world.methods, world.sessions.feed, output)
    caller.take_line(line)

    def answer():
        if app.socket.frames and app.socket.frames[-1]["type"] != "run_check":
            app.send("tool_call_progress", id=app.socket.frames[-1]["id"], progress=1)
            app.answer([1])

    def cancel():
        for request_id in list(caller.pending):
            caller.cancel(request_id)

    def post():
        app.post("tick", payload="é" * 20)

    def revoke():
        world.rpc.send("sessions.revoke", selector=app.id)

    def relaunch():
        app.leave()
        if app.id in world.sessions.by_id:
            app.resume(run="next").declare([TOOL], [EVENT])

    stories = [], [answer, post, cancel], [answer], [post], [cancel, answer], [app.leave], [revoke]
    stories += [answer, relaunch, post], [relaunch]
    if app.socket.closed_with is None:
        for happening in stories[len(line) % len(stories)]:
            happening()
    world.clock.pump([3600, 3600])
    assert not caller.pending, "a request outlived every deadline"
    caller.hang_up()
    assert len(output.replies) <= 1, "answered twice"
    if not output.replies and line.strip():
        assert "id" not in strict_json(line), "never answered"


def request_seeds():
    wait = {"name": "t*", "timeoutMs": 500, "payloadMaxBytes": 12}
    call = {"name": "sum", "args": {"a": 1}, "timeoutMs": 1500, "caller": "mcp", "notices": True}
    named = {"project": "/shop", "name": "shop", "pid": 7}
    newest = {"since": 1, "run": 1, "last": 2, "maxBytes": 200, "hints": True}
    requests = [
        *((method, {}) for method in World().methods),
        ("link.create", {"ttlSeconds": 5, "addressOverride": "::1", "transport": "native", "alias": "a"}),
        ("link.create", {"alias": "shop", "adbSerial": "A", "app": {**named, "formerAlias": "b"}}),
        ("link.create", {"transport": "web", "app": {**named, "peer": "192.0.2.1@a.example"}}),
        ("peers.allow", {"peer": "192.0.2.1"}),
        ("sessions.wait", {"timeoutMs": 5, "mayBeNew": True}),
        ("tools.list", {"group": "a", "filter": "su", "limit": 1, "offset": 0}),
        ("tools.describe", {"name": "sun"}),
        ("tools.call", {**call, "consent": "elicitation", "canAsk": True}),
        ("tools.call", {**call, "waitFor": wait}),
        ("tools.cancel", {"callId": "c", "reason": "bored"}),
        ("events.list", {"name": "t*", "limit": 1, "offset": 0}),
        ("events.since", {"since": 0, "limit": 1, "name": "*k", "payloadMaxBytes": 12}),
        ("events.since", {**newest, "settled": True}),
        ("logs.since", {**newest, "name": "l*", "problems": True, "waitMs": 500}),
        ("events.subscribe", {"sessionSelector": "shop", "kinds": ["app_event"], **wait}),
        ("events.wait", {"since": 3, "run": 1, "notices": True, **wait}),
        ("request.cancel", {"id": 1}),
    ]
    return encoded(
        {"jsonrpc": "2.0", "id": 1, "method": method, "params": {"selector": "shop", **params}}
        for method, params in requests
    )


def check_signature(data):
    """Any descriptor that the daemon takes, decoded as the CLI would."""
    for read, render in (read_tool, signature.tool_signature), (read_event, signature.event_signature):
        try:
            descriptor = decode(msgspec.json.encode(read(data)))
        except (ValueError, msgspec.ValidationError):
            continue
        line = render(descriptor)
        assert printable(line) == line, "it could steer a terminal"
        assert len(line) <= LONGEST_SIGNATURE
        assert "\n" not in signature.summary(descriptor["description"])


TARGETS = {
    "frames": Target(check_frame, frame_seeds),
    "openings": Target(fuzz_openings.check, fuzz_openings.seeds),
    "sessions": Target(check_session, frame_seeds),
    "requests": Target(check_request, request_seeds),
    "records": Target(fuzz_store.check_records, fuzz_store.record_seeds),
    "files": Target(fuzz_store.check_files, fuzz_store.file_seeds),
    "redaction": Target(fuzz_redaction.check, fuzz_redaction.seeds),
    "growth": Target(fuzz_redaction.check_growth, fuzz_redaction.seeds),
    "links": Target(check_link, link_seeds),
    "signatures": Target(check_signature, lambda: encoded([TOOL, EVENT, {**TOOL, "output_schema": SCHEMA}])),
}
