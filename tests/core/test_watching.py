"""What the daemon tells someone who watches other callers."""

from tests.core.test_relaunches import launch
from tests.core.world import FakeCaller, World
from tests.support.raw_app import tool


def watch(world, **params):
    watcher = FakeCaller(world)
    watcher.call("events.subscribe", **params)
    return watcher


def test_a_watcher_hears_who_called_and_how_it_ended_but_no_args_or_result(world):
    app = world.app([tool("work")])
    watcher = watch(world, kinds=["call_state"])
    app.post("before")
    world.rpc.send("tools.call", name="work", args={"pin": 1234}, caller="mcp", tag="mine")
    app.post("during")
    world.clock.advance(0.25)
    app.answer("private")

    call = {"callId": app.socket.frames[0]["id"], "name": "work", "caller": "mcp", "tag": "mine"}
    call |= {"run": 1, "cursor": 1, "logCursor": 0}
    assert [each["data"] for each in watcher.notifications] == [
        call | {"durationMs": 0},
        call | {"durationMs": 250, "outcome": "ok"},
    ]


def test_a_watcher_hears_of_calls_that_never_went_out():
    world = World(policy={"default": "deny"})
    world.app([tool("work")]).post("before")
    watcher = watch(world, kinds=["call_state"])
    for name in "work", "missing":
        world.refusal("tools.call", name=name, args={})
    told = [each["data"] for each in watcher.notifications]
    assert [(each["outcome"], each.get("errorType"), each["cursor"]) for each in told] == [
        ("denied", None, 1),
        ("error", "tool_not_found", 1),
    ]


def test_only_a_subscription_that_names_the_kind_gets_it(world):
    app = world.app([tool("work")])
    everything, former = watch(world), watch(world, kinds=["call_state"])
    world.rpc.send("tools.call", name="work", args={})
    app.answer(None)
    assert [each["kind"] for each in everything.notifications] == ["tool_call_started", "tool_call_finished"]
    assert "call_state" not in {each["kind"] for each in world.logged}
    former.call("events.subscribe", kinds=["app_event"])
    assert world.sessions.feed.call_watchers == 0


def test_breaks_has_every_relaunch_and_interruption(world):
    for run, ending in ("r1", "app_closed"), ("r2", "connection_lost"):
        app = launch(world, run)
        app.batch(1, "a", "b")
        app.leave(ending)
    launch(world, "r3")
    assert world.call("events.breaks") == {
        "run": 3,
        "relaunches": [{"after": 2, "run": 1}, {"after": 4, "run": 2}],
        "interruptions": [{"after": 4, "run": 2}],
    }


def test_subscribers_with_one_interest_each_get_every_event_until_they_leave(world):
    app = launch(world, "r1")
    first, second = (watch(world, kinds=["app_event"], name="cart.*") for _ in range(2))
    app.batch(1, "cart.a", "other", "cart.b")
    first.call("events.subscribe", kinds=["app_event"], name="other")
    app.batch(4, "cart.c", "other")
    assert [each["seq"] for each in first.notifications] == [1, 3, 5]
    assert [each["seq"] for each in second.notifications] == [1, 3, 4]
