"""One read of calls, events, logs, relaunches and gaps."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.timelines import Launch, Reader, read, word, words
from tests.core.world import FakeCaller, World
from tests.support.raw_app import tool


@pytest.fixture
def run(world):
    return Launch(world)


def test_the_order_is_the_apps_own_within_one_millisecond(world, run):
    run.log("a").post("b")
    begin = run.call()
    run.post("c").log("d")
    answer = begin()
    run.log("e").post("f").log("g")
    answer()
    run.post("h")
    assert words(read(world)) == "a b c d work#1:ok e f g h"


def test_a_log_waits_for_the_event_before_it_unless_the_app_is_gone(world, run):
    reader = Reader(world)
    run.log("a").log("c", after=1).log("e", after=2)
    assert reader.read() == "a"
    run.post("b")
    assert reader.read() == "b c"
    run.app.leave()
    assert reader.read() == "interrupted e"
    Launch(world, "r2")
    assert reader.read() == "-1event interrupted run2"


def test_a_log_with_no_place_is_put_where_it_arrives(world, run):
    run.post("a").app.send(
        "log_batch", first=1, logs=[{"name": "x", "ts": 0, "level": "info", "message": "b"}]
    )
    assert words(read(run.post("c").world)) == "a b c"


def test_a_call_that_began_late_is_still_shown_before_what_a_later_one_did(world, run):
    first, second, third = run.call(), run.call(), run.call()
    answers = [second()]
    run.post("by_2")
    answers.append(first())
    run.post("by_1")
    answers.append(third())
    run.post("by_3")
    for answer in answers:
        answer()
    assert words(read(world)) == "work#1:ok work#2:ok by_2 by_1 work#3:ok by_3"


def test_a_follower_gets_a_running_call_again_when_it_ends_and_a_later_reader_gets_it_once(world, run):
    reader, answer = Reader(world), run.call(args={"sku": "B2"}, caller="mcp")()
    world.clock.advance(0.25)
    assert reader.read() == "work#1:running"
    run.log("oops", "error")
    answer({"total": 3})
    run.post("later")
    assert [reader.read(), reader.read(), words(read(world))] == [
        "oops work#1:ok later",
        "",
        "work#1:ok oops later",
    ]
    call = read(world)["entries"][0]
    assert (call["caller"], call["args"], call["result"]) == ("mcp", {"sku": "B2"}, {"total": 3})
    assert (call["durationMs"], call["problems"]["lines"]) == (250, ["error console: oops"])


def test_calls_that_never_went_out_are_there_with_their_args_and_errors():
    world = World(policy={"default": "deny"})
    world.app([tool("work")])
    for name in "work", "missing":
        world.refusal("tools.call", name=name, args={"n": 1})
    told = [(each["outcome"], each["args"], each["error"]["type"]) for each in read(world)["entries"]]
    assert told == [("denied", {"n": 1}, "policy_denied"), ("error", {"n": 1}, "tool_not_found")]


@pytest.mark.parametrize("padding", [0, 100, 10_000])
@pytest.mark.parametrize("cap", [{}, {"payloadMaxBytes": 64}])
def test_a_call_is_redacted_as_it_is_read_and_a_search_finds_no_secret(world, run, padding, cap):
    secret = {"password": "hunter2!", "note": "visible" + "x" * padding}
    run.call(args=secret)()(secret)
    run.call()()(error={"message": "Bad token=hunter2!", "details": secret})
    assert run.app.socket.frames[0]["args"] == world.rpc.replies[2]["result"]["result"] == secret
    shown = json.dumps(read(world, **cap))
    assert ("hunter2" in shown, shown.count("[redacted]"), shown.count("visible")) == (False, 4, 3)
    assert [words(read(world, text=text)) for text in ("hunter", "VISIBLE")] == ["", "work#1:ok work#2:error"]


def test_large_values_give_way_to_previews(world, run):
    run.call(args={"a": "x" * 20})()("é" * 5000)
    run.post("big", payload=[1] * 20)
    call, event = read(world, payloadMaxBytes=8)["entries"]
    assert (call["argsPreview"], call["argsBytes"], call["resultPreview"]) == ('{"a":"xx', 28, '"ééé')
    assert (call["truncated"], call["resultBytes"], "result" in call) == (True, 10_002, False)
    assert (event["truncated"], event["payloadPreview"], event["payloadBytes"]) == (True, "[1,1,1,1", 41)


@pytest.mark.parametrize("limit", [{"callBufferSize": 2}, {"callBufferMaxBytes": 25_000}])
def test_calls_are_held_within_a_count_and_a_size(limit):
    world = World(**limit)
    run, reader = Launch(world), Reader(world)
    slow = run.call()()
    assert reader.read() == "work#1:running"
    for _ in range(4):
        run.call()()("x" * 10_000)
    slow("x" * 10_000)
    assert (reader.read(), reader.page["dropped"], reader.read()) == (
        "-1call -2call work#4:ok work#5:ok",
        3,
        "",
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"kinds": ["event", "call"]}, "cart.add work#1:ok work#2:ok work#3:error run2 cart.pay"),
        ({"name": "cart.*"}, "cart.add run2 cart.pay"),
        ({"problems": True}, "work#2:ok Slow work#3:error run2"),
        ({"text": "slow"}, "work#2:ok Slow run2"),
        ({"text": 'crème "b'}, "cart.add run2"),
        ({"last": 2}, "work#3:error run2 cart.pay"),
        ({"last": 1}, "cart.pay"),
        ({"last": 0}, ""),
        ({"selector": "api", "kinds": ["log"], "since": 1}, "Slow run2"),
    ],
)
def test_it_narrows(world, run, query, expected):
    run.post("cart.add", payload='Crème "brûlée"').log("fine").call()()()
    answer = run.call()()
    run.log("Slow", "warn")
    answer()
    run.call()()(error={"message": "No."})
    run.app.leave("app_closed")
    Launch(world, "r2").post("cart.pay")
    assert words(read(world, **query)) == expected


def test_every_relaunch_and_break_has_its_place(world):
    for run, ending in ("r1", "app_closed"), ("r2", "connection_lost"), ("r3", "app_closed"):
        Launch(world, run).post(f"{run}a").log(f"{run}b").app.leave(ending)
    Launch(world, "r4")
    page = read(world)
    assert words(page) == "r1a r1b run2 r2a r2b interrupted run3 r3a r3b run4"
    assert [page["entries"][at]["after"] for at in (5, 9)] == [{"event": 2, "log": 2}, {"event": 3, "log": 3}]


def test_a_lost_socket_is_told_once_and_to_a_settled_reader_only_when_it_is_final(world, run):
    eager, settled = Reader(world), Reader(world, settled=True)
    run.post("a").app.leave()
    assert [eager.read(), eager.read(), settled.read()] == ["a interrupted", "", "a"]
    Launch(world, "r2")
    assert [eager.read(), settled.read()] == ["run2", "interrupted run2"]


def test_with_no_selector_sessions_are_merged_by_time_and_later_ones_join(world):
    reader, page = Reader(world), Launch(world, alias="page")
    assert reader.read() == ""
    server = Launch(world, alias="server")
    for who, name in (page, "a"), (server, "b"), (page, "c"):
        who.post(name)
        world.clock.advance(0.002)
    assert (reader.read(), [each["alias"] for each in reader.page["entries"]]) == (
        "a b c",
        ["page", "server", "page"],
    )
    server.post("d"), page.post("e")
    assert words(read(world, cursor=reader.page["cursor"], selector="page")) == "e"


def test_a_cursor_keeps_to_its_session_and_is_refused_for_any_other(world):
    page, server = Launch(world, alias="page"), Launch(world, alias="server")
    cursor = read(world, selector="page")["cursor"]
    page.post("a"), server.post("b")
    assert words(read(world, cursor=cursor)) == "a"
    elsewhere = read(Launch(World(), alias="page").world, selector="page")["cursor"]
    for query in (
        {"cursor": cursor, "selector": "server"},
        *({"cursor": bad} for bad in (elsewhere, cursor[:-2], "0", "", "é")),
    ):
        error = world.refusal("timeline.read", **query)
        assert (error.type, "Read with no cursor" in error.message) == ("invalid_request", True)


def test_a_wait_ends_with_a_match_and_counts_nothing_that_it_passed_as_dropped():
    world = World(eventBufferSize=2)
    run = Launch(world)
    wait, idle = (world.rpc.send("timeline.read", name=name, waitMs=1000) for name in ("paid", "never"))
    for name in [*["noise"] * 5, "paid"]:
        assert wait not in world.rpc.replies
        run.post(name)
        world.clock.advance(0)
    world.clock.advance(1)
    assert (words(world.rpc.result(wait)), words(world.rpc.result(idle))) == ("paid", "")
    assert not world.sessions.held_reads.by_session


def test_a_follower_is_sent_each_page_until_its_session_ends(world, run):
    follower = FakeCaller(world)
    request = follower.send("timeline.read", selector="api", follow=True, waitMs=60_000, settled=True)
    for step in lambda: run.post("a", "b"), lambda: run.log("c"), run.app.leave:
        step()
        world.clock.advance(0)
    world.call("sessions.prune")
    world.clock.advance(0)
    assert [words(each["page"]) for each in follower.notifications] == ["", "a b", "c"]
    assert (words(follower.result(request)), follower.result(request)["ended"]) == ("interrupted", True)


def test_a_follower_loses_nothing_when_one_turn_brings_more_than_the_buffer_holds():
    world = World(eventBufferSize=4)
    run, follower = Launch(world), FakeCaller(world)
    follower.send("timeline.read", follow=True, waitMs=60_000)
    run.post(*"abc").post(*"def").post(*"ghijklmnop")
    world.clock.advance(0)
    assert " ".join(words(each["page"]) for each in follower.notifications).split() == [*"abcdefghijklmnop"]


def test_a_wrong_name_gets_the_nearest_declared_ones(world):
    assert "No app is connected" in read(world, hints=True)["hint"]
    world.app(events=[{"name": "cart.paid", "description": "Paid."}])
    assert 'Nearest: "cart.paid"' in read(world, name="cart_paid", hints=True)["hint"]


STEPS = st.lists(
    st.sampled_from(["post", "log", "call", "answer", "lose", "crash", "exit", "tick"]), max_size=40
)


def play(steps, sizes):
    world = World(eventBufferSize=sizes, logBufferSize=sizes, callBufferSize=sizes)
    runs, answers = [Launch(world, alias=alias) for alias in "ab"], []
    for number, step in enumerate(steps):
        at = number % 3 % 2
        run = runs[at]
        if step in ("post", "log"):
            getattr(run, step)(f"{step}{number}")
        elif step == "call":
            answers.append((run, run.call()()))
        elif step == "answer" and answers and (each := answers.pop())[0] in runs:
            each[1]()
        elif step == "lose":
            run.events += 2
        elif step in ("crash", "exit"):
            run.app.leave("app_closed" if step == "exit" else "connection_lost")
            runs[at] = Launch(world, f"r{number}x", "ab"[at])
        elif step == "tick":
            world.clock.advance(0.002)
    return world


@settings(max_examples=150, derandomize=True, deadline=None)
@given(STEPS, st.sampled_from([2, 5, 100]), st.sampled_from([{"limit": 1}, {"limit": 3}, {"maxBytes": 400}]))
def test_pages_add_up_to_the_whole(steps, sizes, paging):
    world = play(steps, sizes)
    reader, paged = Reader(world, **paging), []
    while reader.read() or reader.page["remaining"]:
        paged += reader.page["entries"]
    assert paged == read(world)["entries"]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(STEPS, st.sampled_from([2, 5, 100]), st.integers(1, 8), st.sampled_from([10**6, 500]))
def test_last_is_the_end_of_the_whole(steps, sizes, last, max_bytes):
    world = play(steps, sizes)
    whole, page = (
        read(world, selector="a")["entries"],
        read(world, selector="a", last=last, maxBytes=max_bytes),
    )
    if page["remaining"]:
        # Only breaks, after its one match, can overflow it.
        page["entries"] += read(world, cursor=page["cursor"])["entries"]
        page["cursor"] = read(world, cursor=page["cursor"])["cursor"]
    matches = [[word(each) for each in entries if "seq" in each] for entries in (whole, page["entries"])]
    assert page["entries"] == whole[len(whole) - len(page["entries"]) :]
    assert len(matches[1]) + page.get("omitted", 0) == min(last, len(matches[0]))
    assert read(world, cursor=page["cursor"])["entries"] == []
