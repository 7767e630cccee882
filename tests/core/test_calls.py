import hashlib

import pytest
from msgspec import Raw

from appduct.core.audit import args_hash
from tests.core.world import FakeCaller, World
from tests.support.raw_app import tool


def start(world, name="work", **params):
    return world.rpc.send("tools.call", name=name, **({"args": {}} | params))


@pytest.fixture
def app(world):
    return world.app([tool("work"), tool("slow", timeout_ms=20_000)], device_model="Pixel 8")


def test_a_call_returns_its_result_and_the_cursor_from_before_it(world, app):
    app.post("before")
    call = start(world, args={"b": 1, "a": "é"}, caller="cli")
    app.post("during")
    world.clock.advance(0.25)
    app.answer([1])

    assert world.rpc.result(call) == {"result": [1], "callId": app.socket.frames[0]["id"], "cursor": 1}
    (line,) = world.audited
    assert (line.alias, line.tool, line.outcome, line.duration_ms, line.caller) == (
        "pixel-8",
        "work",
        "ok",
        250,
        "cli",
    )
    assert line.args_sha256 == hashlib.sha256('{"a":"é","b":1}'.encode()).hexdigest()
    assert world.clock.getDelayedCalls() == []


@pytest.mark.parametrize("number", [b"1e999", b"1.50", b"9" * 5000])
def test_any_number_can_be_hashed(number):
    assert args_hash(Raw(b'{ "n": %b }' % number)) == hashlib.sha256(b'{"n":%b}' % number).hexdigest()


@pytest.mark.parametrize(
    ("name", "params", "seconds"),
    [("work", {}, 10), ("slow", {}, 20), ("slow", {"timeoutMs": 1}, 1), ("work", {"timeoutMs": 10**9}, 600)],
)
def test_the_deadline(world, app, name, params, seconds):
    call = start(world, name, **params)
    world.clock.advance(seconds - 0.5)
    assert call not in world.rpc.replies
    world.clock.advance(0.5)

    error = world.rpc.error(call)
    assert (error.type, error.details) == ("tool_timeout", {"sent": True, "cursor": 0})
    assert "may have run" in error.message
    assert (app.socket.frames[-1]["type"], app.socket.frames[-1]["reason"]) == ("tool_cancel", "timeout")
    app.answer("late")
    assert [line.error_type for line in world.audited] == ["tool_timeout"]


def test_the_apps_error_is_unchanged(world, app):
    call = start(world)
    body = {"type": "tool_execution_error", "message": "No stock.", "details": {"sku": [1]}}
    app.send("tool_error", id=app.socket.frames[0]["id"], error=body)
    error = world.rpc.error(call)
    assert {"type": error.type, "message": error.message, "details": error.details} == body


def test_each_way_to_cancel_tells_the_app(world, app):
    by_id, by_request, leaver = start(world), start(world), FakeCaller(world)
    leaver.send("tools.call", name="work", args={})
    call_id = app.socket.frames[0]["id"]

    assert world.call("tools.cancel", callId=call_id, reason="mine") == {"cancelled": True}
    assert world.call("tools.cancel", callId=call_id) == {"cancelled": False}
    assert world.call("request.cancel", id=by_request) == {"cancelled": True}
    leaver.caller.hang_up()

    assert [frame["reason"] for frame in app.socket.frames[3:]] == [
        "mine",
        "client_cancelled",
        "connection_closed",
    ]
    assert world.rpc.error(by_id).type == world.rpc.error(by_request).type == "tool_cancelled"
    assert [line.outcome for line in world.audited] == ["cancelled"] * 3


def test_progress_reaches_only_a_caller_that_asked(world, app):
    asked, _ = start(world, notices=True), start(world)
    for frame in list(app.socket.frames):
        app.send("tool_call_progress", id=frame["id"], progress=0)
    assert world.rpc.notifications == [{"request": asked, "progress": {"progress": 0}}]


def test_another_session_cannot_answer(world, app):
    other = world.app()
    call = start(world, selector=app.id)
    other.send("tool_result", id=app.socket.frames[0]["id"], result="forged")
    assert call not in world.rpc.replies


@pytest.mark.parametrize(
    ("lose", "error_type"),
    [
        (lambda app: app.leave(), "session_suspended"),
        (lambda app: app.resume(), "session_suspended"),
        (lambda app: app.world.call("sessions.revoke"), "unknown_session"),
    ],
)
def test_a_call_in_flight_fails_at_once_with_its_socket(world, app, lose, error_type):
    call = start(world, waitFor={"name": "*"})
    lose(app)
    assert (world.rpc.error(call).type, world.rpc.error(call).details["sent"]) == (error_type, True)


def test_refused_calls_send_nothing_and_are_audited(world, app):
    unknown = world.rpc.error(start(world, "wrok"))
    too_big = world.rpc.error(start(world, args={"text": "x" * 262_144}))
    app.socket.unsent_bytes = 8 * 1024 * 1024 + 1
    backlog = world.rpc.error(start(world))
    app.leave("app_backgrounded")
    away = world.rpc.error(start(world))

    assert '"work"' in unknown.message
    assert "background" in away.message
    expected = ["tool_not_found", "invalid_request", "invalid_request", "session_suspended"]
    assert [error.type for error in (unknown, too_big, backlog, away)] == expected
    assert [line.error_type for line in world.audited] == expected
    assert app.socket.frames == []


def test_calls_in_flight_are_bounded(world, app):
    calls = [start(world) for _ in range(1025)]
    assert "1024" in world.rpc.error(calls[-1]).message
    app.answer(None)
    assert start(world) not in world.rpc.replies


def test_a_stopping_daemon_says_that_it_did_not_send(world, app):
    world.calls.hold()
    call = start(world)
    assert call not in world.rpc.replies
    world.calls.stop()
    assert (world.rpc.error(call).type, app.socket.frames) == ("daemon_stopping", [])


@pytest.mark.parametrize(
    ("policy", "first", "relaunched"),
    [
        ({"default": "deny"}, "deny", "deny"),
        ({"default": "deny", "destructive": "prompt"}, "prompt", "prompt"),
        ({"destructive": "deny", "tools": {"*/wipe": "allow"}}, "allow", "allow"),
        ({"tools": {"*/wipe": "allow", "pixel-8/wipe": "deny"}}, "deny", "deny"),
        ({"default": "deny", "tools": {"pixel-8/wipe": "allow"}}, "allow", "deny"),
        ({"tools": {"pixel-8/wipe": "prompt", "pixel-8-2/wipe": "allow"}}, "prompt", "allow"),
        ({"tools": {"pixel/wipe": "deny"}}, "allow", "allow"),
    ],
)
def test_policy_precedence(policy, first, relaunched):
    world = World(policy=policy)
    apps = [
        world.app([tool("wipe", annotations={"destructiveHint": True})], device_model="Pixel 8") for _ in "12"
    ]
    assert [world.call("tools.describe", selector=app.id, name="wipe")["policy"] for app in apps] == [
        first,
        relaunched,
    ]


def test_only_consent_lets_a_prompted_call_through_and_nothing_a_denied_one():
    world = World(policy={"default": "prompt", "tools": {"*/never": "deny"}})
    app = world.app([tool("work"), tool("never")])

    assert world.rpc.error(start(world)).details == {"reason": "no_consent_channel"}
    assert world.rpc.error(start(world, "never", consent="elicitation", canAsk=True)).type == "policy_denied"
    assert world.rpc.error(start(world, canAsk=True)).details == {"sessionId": app.id, "alias": "device"}
    assert app.socket.frames == []
    start(world, consent="elicitation")
    app.answer(None)

    assert [(line.outcome, line.denied_reason, line.consent) for line in world.audited] == [
        ("denied", "no_consent_channel", None),
        ("denied", "policy", "elicitation"),
        ("ok", None, "elicitation"),
    ]


@pytest.fixture
def restarted(world, app):
    app.leave("daemon_restart")
    session = world.sessions.by_id[app.id]
    session.tools.replace([])
    session.tools.is_known = session.declared_events.is_known = False
    return app


def test_after_a_restart_a_call_is_held_and_keeps_its_tools_deadline(world, restarted):
    call = start(world, "slow")
    world.clock.advance(9)
    restarted.resume().declare([tool("slow", timeout_ms=20_000)])
    restarted.pause()
    assert [frame["type"] for frame in restarted.socket.frames] == ["tool_call"]
    world.clock.advance(19)
    assert call not in world.rpc.replies
    world.clock.advance(1)
    assert world.rpc.error(call).type == "tool_timeout"


def test_being_held_uses_up_the_callers_own_deadline(world, restarted):
    call = start(world, timeoutMs=5000)
    world.clock.advance(3)
    restarted.resume().declare([tool("work")]).pause()
    world.clock.advance(1.9)
    assert world.rpc.error(call).type == "tool_timeout"


def test_a_held_call_that_runs_out_was_not_sent(world, restarted):
    call = start(world)
    world.clock.advance(10)
    assert (world.rpc.error(call).type, world.rpc.error(call).details) == (
        "session_suspended",
        {"reason": "daemon_restart"},
    )
    assert restarted.resume().declare([tool("work")]).socket.frames == []


def test_registries_lost_in_a_crash_are_never_listed_as_empty(world, restarted):
    restarted.resume()
    too_early = [world.rpc.send(method) for method in ("tools.list", "events.list")]
    world.clock.advance(10)
    assert [world.rpc.error(listing).type for listing in too_early] == ["session_suspended"] * 2
    restarted.send("tool_registry_snapshot", tools=[tool("work")])
    listing = world.rpc.send("events.list")
    assert listing not in world.rpc.replies
    world.clock.advance(1)
    assert world.rpc.result(listing) == {"events": [], "total": 0}


def test_a_timeout_above_the_tools_own_is_accepted_with_a_word(world):
    app = world.app([{"name": "slow", "description": "Slow.", "timeout_ms": 2000}])
    word = "The tool's own timeout, 2000 ms, comes before the 5000 ms asked for."
    answered = world.rpc.send("tools.call", name="slow", args={}, timeoutMs=5000)
    app.answer(1)
    late = world.rpc.send("tools.call", name="slow", args={}, timeoutMs=5000)
    app.send("tool_error", id=app.socket.frames[-1]["id"], error={"type": "tool_timeout", "message": "Late."})
    within = world.rpc.send("tools.call", name="slow", args={}, timeoutMs=2000)
    app.answer(1)
    assert world.rpc.result(answered)["hint"] == word
    assert word in world.rpc.error(late).message
    assert "hint" not in world.rpc.result(within)
