from appduct.core.liveness import PATIENCE_SECONDS
from tests.core.world import FakeCaller, World


def answers(caller, request):
    return {each["session"]["alias"]: each.get("answers") for each in caller.result(request)}


def test_a_check_ends_as_soon_as_each_app_has_answered_or_left():
    world = World()
    alive, leaving = (world.app(alias=alias, run="1") for alias in ("alive", "leaving"))
    plain, caller = world.app(alias="plain"), FakeCaller(world)
    request = caller.send("sessions.check")
    assert [len(app.socket.frames) for app in (alive, leaving, plain)] == [1, 1, 0]
    alive.send("run_alive")
    world.clock.advance(0)
    assert request not in caller.replies
    leaving.leave()
    world.clock.advance(0)
    assert answers(caller, request) == {"alive": True, "leaving": None, "plain": None}


def test_a_silent_app_is_named_and_keeps_its_session():
    world = World()
    world.app(alias="stuck", run="1")
    caller = FakeCaller(world)
    request, cancelled = caller.send("sessions.check"), caller.send("sessions.check")
    caller.call("request.cancel", id=cancelled)
    world.clock.advance(PATIENCE_SECONDS)
    assert answers(caller, request) == {"stuck": False}
    assert caller.error(cancelled).type == "tool_cancelled"
    assert world.call("sessions.describe")["state"] == "active"
    assert not any(session.observers for session in world.sessions.by_id.values())
