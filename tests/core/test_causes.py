"""A digest that follows a failed request into its server, and commands that stay plain beside one."""

import json

import pytest

from tests.core.test_relaunches import answer_check, launch, listed
from tests.core.timelines import Launch, Reader
from tests.core.world import FakeApp

CAUSE = "api: error error.uncaught: KeyError: 'zip' at price (api.py:8)"


def request(url="/api/checkout", status=500, method="POST"):
    return {"method": method, "url": url, "ms": 3} | ({"status": status} if status else {})


def fail(app, **sent):
    sent = request(**{"url": "http://localhost:5173/api/checkout"} | sent)
    return app.log(f"{sent['method']} failed", "error", name="request", request=sent)


def serve(server, serving="1", error="KeyError: 'zip'", **served):
    if error:
        stack = ["get (/venv/site-packages/lib.py:1)", "price (api.py:8)"]
        server.log(error, "error", name="error.uncaught", stack=stack, serving=serving)
    server.log("served", "error", name="request.served", request=request(**served), serving=serving)


def server_of(world, alias="api", **app):
    server = Launch(world, alias=alias, pid=7, **app)
    server.app.declare()
    return server


class Stage:
    def __init__(self, world, **params):
        self.world, self.page, self.server = world, Launch(world, alias="shop"), server_of(world)
        serve(self.server, "earlier", "an earlier call's")
        self.answer = self.page.call(**params)()
        self.request = max(world.rpc.replies) + 1
        world.clock.advance(0.01)

    def lines(self):
        self.answer()
        self.world.clock.pump([0.005] * 31)
        return self.world.rpc.result(self.request)["problems"]["lines"][1:]


@pytest.mark.parametrize(
    ("sent", "served", "is_it"),
    [
        ({}, {}, True),
        ({"url": "api/checkout#top"}, {}, True),
        ({}, {"url": "/checkout"}, True),
        ({"status": None}, {}, True),
        ({"url": "/users/a%40b"}, {"url": "/users/a@b"}, True),
        ({}, {"url": "/"}, False),
        ({}, {"url": "/out"}, False),
        ({}, {"url": "/api/checkout?retry=1"}, False),
        ({}, {"method": "GET"}, False),
        ({}, {"status": 503}, False),
    ],
)
def test_a_failed_request_is_known_by_its_method_path_and_status(world, sent, served, is_it):
    stage = Stage(world)
    serve(stage.server, **served)
    serve(stage.server, "2", "another request's", url="/health")
    fail(stage.page, **sent)
    assert stage.lines() == [CAUSE] * is_it


@pytest.mark.parametrize("params", [{}, {"waitFor": {"name": "done"}}])
def test_the_answer_waits_for_a_servers_log_that_is_a_moment_late(world, params):
    stage, reader = Stage(world, **params), Reader(world, kinds=["call"])
    fail(stage.page).post("done")
    stage.answer()
    world.clock.pump([0.005] * 4)
    assert stage.request not in world.rpc.replies
    reader.read()
    world.rpc.caller.cancel(stage.request)
    serve(stage.server)
    world.clock.advance(0.005)
    assert world.rpc.result(stage.request)["problems"]["lines"][1] == CAUSE
    assert reader.read() == ("" if params else "work#1:ok")


@pytest.mark.parametrize(("status", "is_served"), [(404, False), (500, True)])
def test_it_does_not_wait_when_no_server_has_more_to_say(world, status, is_served):
    stage = Stage(world)
    if is_served:
        serve(stage.server, error=None)
    fail(stage.page, status=status)
    stage.answer()
    assert world.rpc.result(stage.request)["problems"]["errors"] == 1


def test_two_requests_that_cannot_be_told_apart_are_both_shown_and_that_is_said(world):
    stage = Stage(world)
    serve(stage.server)
    serve(stage.server, "2", "ValueError: 0")
    fail(stage.page).log("and then", "error").log("and more", "error")
    first, second, doubt = stage.lines()
    assert (first, "ValueError" in second, "api served 2 such requests" in doubt) == (CAUSE, True, True)


def test_it_follows_one_server_into_the_next(world):
    stage, web = Stage(world), server_of(world, "shop-server", passive=True)
    serve(stage.server, url="/price")
    web.log("GET failed", "error", name="request", request=request("http://api/price"), serving="w")
    serve(web, "w", None)
    fail(stage.page)
    assert stage.lines() == ["shop-server: error request: GET failed", CAUSE]


def test_the_digest_stays_under_1_kb(world):
    stage, long = Stage(world), server_of(world, "a" * 128)
    for number in range(9):
        long.log(f"{number}" + '"' * 4000, "error", name="é" * 99, stack=["é" * 500], serving=str(number))
        serve(long, str(number), None)
    fail(stage.page).log('"' * 4000, "error", stack=["x" * 500])
    stage.lines()
    problems = world.rpc.result(stage.request)["problems"]
    assert len(json.dumps(problems, ensure_ascii=False, separators=(",", ":")).encode()) < 1024


def test_a_session_that_offers_nothing_is_passed_over_while_another_is_there_or_has_just_left(world):
    def chosen():
        return world.call("sessions.describe")["alias"]

    page = Launch(world, alias="shop")
    server_of(world)
    assert (chosen(), world.call("sessions.wait")["alias"]) == ("shop", "shop")
    page.app.leave("app_closed")
    world.clock.advance(9)
    assert chosen() == "shop"
    world.clock.advance(1)
    assert chosen() == "api"


def test_a_dev_servers_own_session_is_only_ever_chosen_by_name(world):
    wait = world.rpc.send("sessions.wait")
    server_of(world, "shop-server", passive=True)
    error = world.refusal("logs.since")
    assert (error.type, "shop-server (active, pid 7 of dev)" in error.message) == ("no_session", True)
    assert (wait in world.rpc.replies, world.call("sessions.wait", selector="shop-server")["pid"]) == (
        False,
        7,
    )
    FakeApp(world, world.call("link.create", alias="shop")).claim().declare()
    assert world.rpc.result(wait)["alias"] == "shop"


def test_an_ambiguous_session_lists_each_with_its_address_or_its_process(world):
    page = Launch(world, alias="shop")
    for address in "Loaded http://localhost:5173/", "Went to http://localhost:5173/cart":
        page.log(address, name="navigation")
    Launch(world, alias="api", pid=7).call()()()
    assert world.refusal("tools.list").message == (
        "Name one of these sessions: shop (active, http://localhost:5173/cart), api (active, pid 7 of dev)."
    )
    assert (world.audited[0].app_user, world.call("sessions.list")[1]["user"]) == ("dev", "dev")


@pytest.mark.parametrize(
    ("ending", "is_running", "holder"),
    [("app_closed", True, 7), ("connection_lost", False, 7), ("connection_lost", True, 8)],
)
def test_an_alias_goes_back_to_the_server_when_a_short_command_that_took_it_exits(
    world, ending, is_running, holder
):
    server = launch(world, "r1", "dj", pid=7)
    check = launch(world, "r2", "dj", pid=8)
    answer_check(server)
    world.running_pids.update([8] * is_running)
    check.leave(ending)
    assert world.call("sessions.describe", selector="dj")["pid"] == holder
    assert len({alias for alias, _, _ in listed(world)}) == 2
