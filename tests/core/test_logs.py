import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from appduct.protocol.closes import Close, Refusal
from appduct.protocol.text import printable
from tests.core.world import START, FakeApp, World, restored
from tests.support.raw_app import tool

FAILED = {"method": "POST", "url": "/api/checkout", "status": 500, "ms": 12.5, "bytes": 8, "body": "no stock"}


def entry(message, level="info", **fields):
    return {"name": "console", "ts": 1, "level": level, "message": message, **fields}


def log(app, first, *entries):
    app.send(
        "log_batch", first=first, logs=[entry(each) if isinstance(each, str) else each for each in entries]
    )


def running(world, **claim):
    return world.app([tool("pay")], run="one", **claim)


def relaunch(app, run):
    app.leave("app_closed")
    return app.resume(run=run).declare([tool("pay")])


def read(world, **params):
    return [(each["seq"], each["message"]) for each in world.call("logs.since", **params)["logs"]]


def pay(world, **params):
    return world.rpc.send("tools.call", name="pay", args={}, **params)


def problems(world, request):
    reply = world.rpc.replies[request]
    return (reply.get("result") or reply["error"]["data"]).get("problems")


def test_logs_and_events_share_neither_numbers_nor_room():
    world = World(logBufferSize=2, eventBufferSize=2)
    app = running(world)
    app.batch(1, "paid")
    waiting = world.rpc.send("events.wait", name="*", since=1)
    world.call("events.subscribe", kinds=["app_event"])
    log(app, 1, "a", "b", "c")
    assert (read(world), world.call("logs.since")["dropped"]) == ([(2, "b"), (3, "c")], 1)
    events = world.call("events.since")
    assert (len(events["events"]), events["cursor"], events["dropped"]) == (1, 1, 0)
    assert waiting not in world.rpc.replies
    assert not world.rpc.notifications


def test_a_flood_past_the_budget_costs_only_its_own_logs():
    world = World(logBufferMaxBytes=20_000)
    quiet, loud = running(world), running(world)
    log(quiet, 1, "rare")
    for number in range(1, 101):
        log(loud, number, "x" * 1000)
    assert read(world, selector=quiet.id) == [(1, "rare")]
    assert world.call("logs.since", selector=loud.id)["dropped"] > 80
    assert world.sessions.budgets["event"].used == 0
    for app in quiet, loud:
        world.call("sessions.revoke", selector=app.id)
    assert world.sessions.budgets["log"].used == 0


def test_a_replay_is_taken_once_and_a_gap_is_counted(world):
    app = running(world)
    log(app, 1, "a", "b")
    app.leave()
    assert app.resume(run="one", continued=True, logs_posted=6).ack["logs_received"] == 2
    log(app, 2, "b", "c")
    log(app, 6, "f")
    log(app, 1, "a")
    assert read(world) == [(1, "a"), (2, "b"), (3, "c"), (6, "f")]
    assert world.call("logs.since")["dropped"] == 2


def test_a_plain_app_is_offered_no_logs(world):
    app = world.app()
    assert "logs_received" not in app.ack
    with pytest.raises(Refusal, match="needs a `run`"):
        log(app, 1, "a")


@pytest.mark.parametrize(
    "fields",
    [
        *({"level": "fatal"}, {"name": ""}, {"message": None}, {"message": "😀" * 2049}, {"count": 1}),
        *({"stack": ["a"] * 17}, {"stack": ["a" * 513]}, {"request": {"url": "/"}}),
        *({"request": FAILED | bad} for bad in [{"url": "a" * 2049}, {"body": "a" * 513}, {"status": None}]),
    ],
)
def test_an_invalid_entry_refuses_its_whole_batch(world, fields):
    with pytest.raises(Refusal) as refusal:
        log(running(world), 1, "fine", entry("bad") | fields)
    assert (refusal.value.close, read(world)) == (Close.INVALID_MESSAGE, [])


def test_every_text_of_an_entry_is_redacted_and_events_are_not():
    world = World(redactKeys=["ssn"])

    def everywhere(text):
        request = FAILED | {"method": text, "url": text, "body": text}
        return entry(text, name=text, stack=[text], count=2, request=request)

    app = running(world)
    log(app, 1, everywhere("/?ssn=123&a=1"))
    app.send("event_batch", first=1, events=[{"name": "e", "ts": 1, "payload": "ssn=123"}])
    assert world.call("logs.since")["logs"] == [everywhere("/?ssn=[redacted]&a=1") | {"seq": 1, "run": 1}]
    assert world.call("events.since")["events"][0]["data"]["payload"] == "ssn=123"


def test_an_answer_is_redacted_only_when_it_asks_to_be(world):
    app = running(world)
    for fields, token in ({}, "abc"), ({"redact": True}, "[redacted]"):
        request = pay(world)
        app.answer({"token": "abc"}, **fields)
        assert world.rpc.result(request)["result"] == {"token": token}
        for details in {}, {"details": {"token": "abc"}}:
            request, error = pay(world), {"type": "tool_execution_error", "message": "token=abc", **details}
            app.send("tool_error", id=app.socket.frames[-1]["id"], error=error, **fields)
            failure = world.rpc.replies[request]["error"]
            assert failure["message"] == f"token={token}"
            assert failure["data"].get("details") == ({"token": token} if details else None)


def test_filters_and_pages(world):
    log(running(world), 1, entry("a", "warn"), "b", entry("c", "error", name="request"), entry("d", "debug"))
    assert read(world, problems=True) == [(1, "a"), (3, "c")]
    assert read(world, name="req*") == read(world, problems=True, last=1) == [(3, "c")]
    page = world.call("logs.since", since=1, limit=2)
    assert (page["cursor"], page["remaining"]) == (3, 1)
    assert world.call("logs.since", last=3, maxBytes=1)["omitted"] == 2
    assert "latest seq of device is 4" in world.refusal("logs.since", since=5).message


def test_a_page_is_never_over_a_mebibyte(world):
    app = running(world)
    for first in range(1, 301, 50):
        log(app, first, *["x" * 4000] * 50)
    page = world.call("logs.since", maxBytes=2**30)
    assert 10**6 < len(json.dumps(page["logs"], separators=(",", ":"))) <= 2**20
    assert page["remaining"] == 300 - len(page["logs"])


def test_the_newest_few_are_told_only_of_their_own_gaps(world):
    app = running(world)
    log(app, 3, "a")
    log(relaunch(app, "two"), 1, "b", "c")
    newest, everything = world.call("logs.since", last=2), world.call("logs.since", last=3)
    assert (newest["dropped"], "relaunchedAfter" in newest) == (0, False)
    assert (everything["dropped"], everything["relaunchedAfter"]) == (2, 3)
    assert [each["run"] for each in everything["logs"]] == [1, 2, 2]


def test_paging_with_the_pages_run_is_told_of_a_relaunch_once(world):
    app = running(world)
    log(app, 1, "a", "b")
    log(relaunch(app, "two"), 1, "c")
    page, told = {"cursor": 0, "run": 0}, []
    for _ in range(4):
        page = world.call("logs.since", since=page["cursor"], run=page["run"], limit=1)
        told.append(page.get("relaunchedAfter"))
    assert told == [None, None, 2, None]


def test_a_new_session_numbers_on_from_its_aliases_logs(world):
    log(running(world, alias="shop"), 1, "a", "b")
    log(running(world, alias="shop"), 1, "c")
    assert read(world, selector="shop", since=2) == [(3, "c")]


def test_hints(world):
    app = running(world)
    assert "observe()" in world.call("logs.since", hints=True)["hint"]
    log(app, 1, "a")
    assert "hint" not in world.call("logs.since", hints=True, problems=True)
    assert 'There are: "console"' in world.call("logs.since", hints=True, name="konsole")["hint"]
    app.leave("app_closed")
    assert "has exited" in world.call("logs.since", hints=True)["hint"]


def test_a_follower_waits_for_a_match_and_counts_nothing_that_it_saw_as_dropped():
    world = World(logBufferSize=2)
    app = running(world)
    request = world.rpc.send("logs.since", problems=True, waitMs=1000)
    for number in range(1, 6):
        log(app, number, "noise")
        world.clock.advance(0)
    assert request not in world.rpc.replies
    log(app, 6, entry("a", "warn"), entry("b", "error"))
    world.clock.advance(0)
    page = world.rpc.result(request)
    assert ([each["seq"] for each in page["logs"]], page["dropped"]) == ([6, 7], 0)
    assert world.call("logs.since", since=6, waitMs=1000)["cursor"] == 7


@pytest.mark.parametrize(
    ("happening", "expected"),
    [
        (lambda world, app: world.clock.advance(1), {"logs": [], "cursor": 0}),
        (lambda world, app: log(app, 4, "noise"), {"logs": [], "dropped": 3}),
        (lambda world, app: relaunch(app, "two"), {"relaunchedAfter": 0, "run": 2}),
        (lambda world, app: world.call("sessions.revoke"), {"type": "unknown_session"}),
        (lambda world, app: world.rpc.caller.hang_up(), {"type": "tool_cancelled"}),
    ],
)
def test_what_else_ends_a_followers_wait(world, happening, expected):
    app = running(world)
    request = world.rpc.send("logs.since", problems=True, waitMs=1000)
    happening(world, app)
    world.clock.advance(0)
    reply = world.rpc.replies[request]
    assert (reply.get("result") or reply["error"]["data"]).items() >= expected.items()
    assert not world.sessions.held_reads.by_session
    world.clock.advance(2)


def test_a_call_tells_the_problems_since_its_handler_began(world):
    app = running(world)
    request = pay(world)
    log(app, 1, entry("on its way already", "error"), "fine", entry("slow", "warn", count=3))
    log(app, 4, *(entry(f"POST 500 ({ms} ms)", "error", name="request", request=FAILED) for ms in (1, 2)))
    log(app, 6, entry("Oops\n\x1b[2J", "error", stack=["pay (src/cart.ts:12:7)", "main"]))
    app.answer(1, logs_after=1)
    assert problems(world, request) == {
        "errors": 3,
        "warnings": 3,
        "lines": [
            "error request (2 times): POST 500 (1 ms): no stock",
            "error console: Oops\\n\\u001b[2J at pay (src/cart.ts:12:7)",
            "warn console (3 times): slow",
        ],
        "since": 1,
    }
    request = pay(world)
    log(app, 7, "fine")
    app.answer(1, logs_after=6)
    assert problems(world, request) is None


@pytest.mark.parametrize(
    "ending",
    [
        lambda world, app: world.clock.advance(10),
        lambda world, app: app.leave(),
        lambda world, app: app.send(
            "tool_error",
            id=app.socket.frames[-1]["id"],
            error={"type": "tool_execution_error", "message": "x"},
        ),
    ],
)
def test_a_failed_call_tells_them_too(world, ending):
    app = running(world)
    log(app, 1, entry("earlier", "error"))
    request = pay(world)
    log(app, 2, entry("crash", "error"))
    ending(world, app)
    assert "error" in world.rpc.replies[request]
    assert problems(world, request)["lines"] == ["error console: crash"]


@pytest.mark.parametrize(
    "ending", [lambda app: app.batch(1, "paid"), lambda app: app.world.clock.advance(30)]
)
def test_the_digest_spans_the_wait_of_a_call(world, ending):
    app = running(world)
    request = pay(world, waitFor={"name": "paid"})
    log(app, 1, entry("earlier", "error"), entry("during", "warn"))
    app.answer(1, after=0, logs_after=1)
    log(app, 3, entry("afterwards", "warn"))
    ending(app)
    assert problems(world, request)["lines"] == ["warn console: during", "warn console: afterwards"]


def test_a_waits_timeout_tells_the_problems_since_the_latest_call_or_launch(world):
    def timed_out():
        request = world.rpc.send("events.wait", name="paid")
        world.clock.advance(30)
        return problems(world, request)

    app = running(world)
    log(app, 1, entry("at launch", "error"))
    assert timed_out()["lines"] == ["error console: at launch"]
    pay(world)
    app.answer(1, logs_after=1)
    log(app, 2, entry("after the call", "error"))
    assert timed_out()["lines"] == ["error console: after the call"]
    relaunch(app, "two")
    assert timed_out() is None


def test_a_digest_admits_to_logs_that_it_never_saw(world):
    app = running(world)
    request = pay(world)
    log(app, 5, "fine")
    app.answer(1, logs_after=0)
    assert problems(world, request) == {"errors": 0, "warnings": 0, "lines": [], "since": 0, "dropped": 4}


texts = st.builds(lambda unit, times: unit * times, st.text('a"\\\n\x00é😀', min_size=1), st.integers(1, 200))


@given(st.lists(st.tuples(texts, texts, texts, st.sampled_from(["warn", "error"])), min_size=1, max_size=6))
def test_a_digest_is_under_a_kilobyte_of_printable_lines(logged):
    world = World()
    app = running(world)
    request = pay(world)
    for number, (name, message, place, level) in enumerate(logged, 2**47):
        log(app, number, entry(message[:2000], level, name=name[:200], stack=[place[:256]], count=2**48))
    app.answer(1)
    found = problems(world, request)
    assert len(json.dumps(found, ensure_ascii=False).encode()) < 1000
    assert found["lines"] == list(map(printable, found["lines"])) != []


@pytest.mark.parametrize("is_clean", [True, False])
def test_a_restart_stores_no_log_and_uses_no_seq_twice(tmp_path, is_clean):
    def restart(store, restarts):
        restarts.stopService() if is_clean else store.close()
        assert not any(b"planted" in path.read_bytes() for path in tmp_path.iterdir())
        return restored(tmp_path, START + 1)

    def come_back(world, earlier, **fields):
        app = FakeApp(world, earlier.link)
        return app.resume(earlier.ack["resume_token"], **fields).declare()

    world, *running_daemon = restored(tmp_path, START)
    app = running(world)
    log(app, 1, "planted", "planted too")
    world, *running_daemon = restart(*running_daemon)
    follower = world.rpc.send("logs.since", since=2, run=1, waitMs=1000)
    app = come_back(world, app, run="one", continued=True, logs_posted=3)
    assert app.ack["logs_received"] == 0
    log(app, 1, "planted", "planted too", "new")
    world.clock.advance(0)
    assert [each["seq"] for each in world.rpc.result(follower)["logs"]] == [3]
    assert len(read(world)) == 3

    world, store, _ = restart(*running_daemon)
    log(come_back(world, app, run="two"), 1, "next run")
    page = world.call("logs.since", since=3)
    assert [(each["message"], each["run"]) for each in page["logs"]] == [("next run", 2)]
    assert page["interruptedAfter"] == page["relaunchedAfter"] >= 3
    store.close()
