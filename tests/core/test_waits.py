import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.protocol.glob import Glob
from tests.core.world import FakeCaller, World, event
from tests.support.raw_app import tool


@pytest.fixture
def app(world):
    return world.app([tool("checkout")], [event("checkout_completed"), event("cart.item_added")])


steps = st.tuples(st.just("wait"), st.sampled_from(["a", "a*", "*", "*b", "ab"])) | st.tuples(
    st.just("post"), st.sampled_from(["a", "ab", "b", "a*", "*"])
)


@given(st.lists(steps, max_size=20))
def test_each_wait_gets_the_first_match_after_its_cursor(steps):
    world, posted, waits = World(), [], {}
    app = world.app()
    for kind, text in steps:
        if kind == "post":
            app.post(text)
            posted.append(text)
        else:
            since = len(posted) * 3 // 4
            waits[world.rpc.send("events.wait", name=text, since=since)] = text, since
    for wait, (pattern, since) in waits.items():
        matches = [seq for seq, name in enumerate(posted, 1) if seq > since and Glob(pattern).matches(name)]
        answered = [world.rpc.result(wait)["event"]["seq"]] if wait in world.rpc.replies else []
        assert answered == matches[:1]


def test_call_then_wait_neither_misses_a_quick_outcome_nor_takes_the_last_one(world, app):
    for seq in 1, 2:
        world.rpc.send("tools.call", name="checkout", args={})
        app.post("checkout_completed")
        app.answer(None)
        assert world.call("events.wait", name="checkout_*")["event"]["seq"] == seq


def test_a_wait_outlasts_a_suspension_but_not_its_session(world, app):
    first, second = (world.rpc.send("events.wait", name=name) for name in ("a", "b"))
    app.leave()
    app.resume().post("a")
    assert world.rpc.result(first)["interruptedAfter"] == 0
    world.app(alias="device").post("b")
    assert world.rpc.error(second).type == "unknown_session"
    assert world.clock.getDelayedCalls() == []


def test_a_timeout_says_what_happened_instead():
    world = World(eventBufferSize=3)
    app = world.app(events=[event("checkout_completed"), event("login")])
    for name in "old", "old", "checkout_done", "cart.a", "cart.a":
        app.post(name)
    with_gap = world.rpc.send("events.wait", name="checkout_complete", since=0)
    just_missed = world.rpc.send("events.wait", name="checkout_*", since=3)
    world.clock.advance(30)

    error = world.rpc.error(with_gap)
    assert (error.type, error.details) == ("tool_timeout", {"cursor": 5, "dropped": 2})
    for said in (
        '"cart.a" (2)',
        '"checkout_done" (1)',
        "2 events were dropped",
        'Nearest: "checkout_completed"',
    ):
        assert said in error.message
    assert "earlier match at seq 3" in world.rpc.error(just_missed).message
    assert "Nearest" not in world.rpc.error(just_missed).message


def test_a_wrong_guess_gets_a_hint_at_once_and_a_real_name_does_not(world, app):
    hint = 'The app declares no event matching "cart_*". Nearest: "cart.item_added", "checkout_completed".'
    wait = world.rpc.send("events.wait", name="cart_*", notices=True)
    assert world.rpc.notifications[0] == {"request": wait, "hint": hint}
    app.post("undeclared")
    for method in "events.since", "events.list":
        assert world.call(method, name="cart_*", hints=True)["hint"] == hint
        assert "hint" not in world.call(method, name="cart_*")
        assert "hint" not in world.call(method, name="cart.*", hints=True)
    assert "hint" not in world.call("events.since", name="undeclared", since=1, hints=True)


def test_events_evicted_under_a_live_wait_are_no_gap():
    world = World(eventBufferSize=1)
    app = world.app()
    wait = world.rpc.send("events.wait", name="done")
    for name in "noise", "noise", "done":
        app.post(name)
    assert world.rpc.result(wait)["dropped"] == 0


@pytest.mark.parametrize("event_first", [True, False])
def test_wait_for_takes_the_event_before_or_after_the_result(world, app, event_first):
    app.post("checkout_completed")
    call = world.rpc.send("tools.call", name="checkout", args={}, waitFor={"name": "checkout_*"})
    acts = [lambda: app.post("checkout_completed"), lambda: app.answer("accepted")]
    for act in acts if event_first else reversed(acts):
        assert call not in world.rpc.replies
        act()
    answer = world.rpc.result(call)
    assert (answer["result"], answer["cursor"], answer["event"]["seq"], answer["dropped"]) == (
        "accepted",
        1,
        2,
        0,
    )
    assert world.clock.getDelayedCalls() == []


def test_a_failed_wait_for_carries_the_calls_result(world, app):
    call = world.rpc.send("tools.call", name="checkout", args={}, waitFor={"name": "never", "timeoutMs": 50})
    app.answer({"n": 2**70})
    world.clock.advance(1)
    error = world.rpc.error(call)
    assert (error.type, error.details["called"], error.details["result"]) == (
        "tool_timeout",
        True,
        {"n": 2**70},
    )
    assert error.message.startswith("The call ran")
    assert [line.outcome for line in world.audited] == ["ok"]


def test_a_subscription_narrows_app_events_only_and_is_replaced(world, app):
    other, watcher = world.app(), FakeCaller(world)
    watcher.call("events.subscribe", sessionSelector=app.id, name="cart.*")
    for source, name in (app, "cart.a"), (app, "login"), (other, "cart.b"):
        source.post(name)
    app.leave()
    watcher.call("events.subscribe", kinds=["app_event"])
    app.resume().post("login")
    other.post("cart.b")
    watcher.caller.hang_up()
    app.post("unheard")
    seen = [each["data"].get("name", each["kind"]) for each in watcher.notifications]
    assert seen == ["cart.a", "session_suspended", "login", "cart.b"]
