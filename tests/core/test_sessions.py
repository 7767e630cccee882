import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.core.aliases import base_alias
from appduct.protocol.closes import Close, Refusal
from tests.core.world import FakeApp, World
from tests.support.raw_app import tool


def refused_with(action, **fields):
    with pytest.raises(Refusal) as refused:
        action(**fields)
    return refused.value.close


@pytest.mark.parametrize(
    ("model", "alias"),
    [("Pixel 8", "pixel-8"), (" iPhone15,2 ", "iphone15-2"), ("小米", "device"), ("x" * 256, "x" * 120)],
)
def test_an_alias_comes_from_the_model(model, alias):
    assert base_alias(model) == alias


@given(st.lists(st.sampled_from(["P", "P", "P", "P 2", "P 3"]) | st.integers(0, 9), max_size=25))
def test_each_device_gets_the_lowest_free_alias(steps):
    world, taken = World(), []
    for step in steps:
        if isinstance(step, str):
            base = base_alias(step)
            candidates = itertools.chain([base], (f"{base}-{number}" for number in itertools.count(2)))
            taken.append(next(alias for alias in candidates if alias not in taken))
            assert world.app(device_model=step).ack["alias"] == taken[-1]
        elif taken:
            world.call("sessions.revoke", selector=taken.pop(step % len(taken)))


def test_a_link_that_names_an_alias_revokes_its_holder(world):
    old = world.app(alias="rack-1")
    new = world.app(alias="rack-1", device_model="Other")
    assert old.socket.closed_with is Close.REVOKED
    assert [(each["sessionId"], each["alias"]) for each in world.call("sessions.list")] == [
        (new.id, "rack-1")
    ]


def test_without_a_selector_the_only_active_session_wins(world):
    assert world.refusal("sessions.describe").type == "no_session"
    first, second = world.app(), world.app()
    error = world.refusal("sessions.describe")
    assert error.type == "ambiguous_session"
    assert "device (active), device-2 (active)" in error.message
    first.leave()
    assert world.call("sessions.describe")["sessionId"] == second.id
    second.leave()
    assert world.refusal("sessions.describe").type == "ambiguous_session"
    world.call("sessions.revoke", selector="device-2")
    assert world.call("sessions.describe")["sessionId"] == first.id
    assert world.refusal("sessions.describe", selector="").type == "unknown_session"


def test_a_suspended_session_is_readable_until_its_grace_ends(world):
    app = world.app([tool("a")])
    app.post("seen")
    app.leave("app_backgrounded")
    world.clock.advance(599)
    assert world.call("sessions.describe")["suspendReason"] == "app_backgrounded"
    assert (world.call("tools.list")["total"], world.call("events.since")["cursor"]) == (1, 1)

    world.clock.advance(1)

    assert world.call("sessions.list") == []
    assert app.id not in world.store.saved
    assert refused_with(app.resume) is Close.UNKNOWN_SESSION
    assert world.logged[-1]["kind"] == "session_expired"


def test_a_resume_stops_the_grace(world):
    app = world.app()
    app.leave()
    app.resume()
    world.clock.advance(10_000)
    assert world.call("sessions.describe")["state"] == "active"


def test_a_lost_ack_does_not_end_the_session_but_a_spent_token_is_dead(world):
    app = world.app()
    presented = app.ack["resume_token"]
    app.resume(presented).resume(presented)
    assert len(world.store.saved[app.id]["tokens"]) == 2
    app.declare()
    assert len(world.store.saved[app.id]["tokens"]) == 1
    assert refused_with(app.resume, token=presented) is Close.INVALID_RESUME_TOKEN
    assert app.resume().ack["status"] == "ok"


def test_a_link_expires(world):
    app = FakeApp(world, world.call("link.create", ttlSeconds=5))
    waiting = world.rpc.send("sessions.wait", selector=app.id)
    world.clock.advance(5)
    assert refused_with(app.claim) is Close.LINK_EXPIRED
    assert "expired" in world.rpc.error(waiting).message
    assert world.call("daemon.status")["pendingLinks"] == 0


def test_a_session_is_ready_with_both_registries_or_after_a_second(world):
    prompt, silent = (FakeApp(world, world.call("link.create")) for _ in range(2))
    waits = [world.rpc.send("sessions.wait", selector=app.id) for app in (prompt, silent)]
    prompt.claim().send("tool_registry_snapshot", tools=[tool("a")])
    silent.claim()
    assert not set(waits) & set(world.rpc.replies)
    prompt.send("event_registry_snapshot", events=[])
    assert world.rpc.result(waits[0])["toolCount"] == 1
    assert waits[1] not in world.rpc.replies
    world.clock.advance(1)
    assert world.rpc.result(waits[1])["state"] == "active"


def test_a_wait_for_a_session_times_out_or_fails_when_its_link_is_revoked(world):
    link_id = world.call("link.create")["sessionId"]
    short = world.rpc.send("sessions.wait", selector=link_id, timeoutMs=1000)
    long = world.rpc.send("sessions.wait", selector=link_id)
    world.clock.advance(1)
    world.call("sessions.revoke", selector=link_id)
    assert (world.rpc.error(short).type, world.rpc.error(long).type) == ("tool_timeout", "unknown_session")
    assert world.clock.getDelayedCalls() == []


def test_no_id_starts_with_a_dash(world):
    assert not any(world.call("link.create")["sessionId"].startswith("-") for _ in range(600))
