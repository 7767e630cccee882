import json

from hypothesis import given, settings
from hypothesis import strategies as st

from appduct.core.buffer import Budget, Buffer
from appduct.protocol.frames import PostedEvent
from appduct.protocol.glob import Glob
from tests.core.world import World

names = st.sampled_from(["cart.a", "cart.b", "Cart.a", "done", "done_v2", "a*", 'x,"payload":'])
patterns = st.sampled_from(["*", "cart.*", "done", "done*", "*a", "none", "a*", "**"])
payloads = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('aé東😀 "\\\n', max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("k ", max_size=2), inner, max_size=3),
)


@settings(max_examples=300)
@given(st.lists(names, max_size=40), st.integers(1, 12), patterns, st.none() | st.integers(1, 5), st.data())
def test_a_page_and_its_counters_agree_with_a_list(posted, size, pattern, limit, data):
    world = World(eventBufferSize=size)
    app = world.app()
    for name in posted:
        app.post(name)
    since = data.draw(st.integers(0, len(posted)))

    page = world.call("events.since", since=since, name=pattern, **({"limit": limit} if limit else {}))

    numbered = list(enumerate(posted, 1))
    evicted, kept = numbered[:-size], numbered[-size:]
    matches = [(seq, name) for seq, name in kept if seq > since and Glob(pattern).matches(name)]
    shown = matches[:limit]
    assert [(event["seq"], event["data"]["name"]) for event in page["events"]] == shown
    assert page["remaining"] == len(matches) - len(shown)
    assert page["dropped"] == len([seq for seq, _ in evicted if seq > since])
    assert page["cursor"] == (shown[-1][0] if shown != matches else len(posted))
    assert world.sessions.budgets["event"].evicted == len(evicted)


@settings(max_examples=300)
@given(
    st.lists(st.one_of(names, names, st.tuples(patterns, st.floats(0, 1))), max_size=60), st.integers(1, 20)
)
def test_reads_between_posts_stay_right(steps, size):
    buffer, posted = Buffer(Budget(size, 10**6)), []
    for step in steps:
        if isinstance(step, str):
            posted.append(step)
            buffer.extend(len(posted), 0, [PostedEvent(step, 0)], [1])
            continue
        pattern, since = step[0], round(step[1] * len(posted))
        kept = [seq for seq, name in list(enumerate(posted, 1))[-size:] if Glob(pattern).matches(name)]
        assert [buffer.seqs[slot] for slot in buffer.matches(pattern, since)] == [
            seq for seq in kept if seq > since
        ]


@settings(max_examples=300)
@given(names, payloads, st.lists(st.integers(1, 40), min_size=1, max_size=3), st.sampled_from([None, 0, 40]))
def test_the_cap_agrees_with_a_model_on_every_reader(name, payload, caps, indent):
    world = World()
    app = world.app()
    world.call("events.subscribe", kinds=["app_event"], payloadMaxBytes=caps[0])
    waiting = world.rpc.send("events.wait", name="*", payloadMaxBytes=caps[0])
    frame = {"type": "event", "session_id": app.id, "name": name, "ts": 1.5, "payload": payload}
    app.send_text(json.dumps(frame, indent=indent, ensure_ascii=False).encode())

    def expected(cap):
        text = json.dumps(payload, separators=(",", ":"), ensure_ascii=False)
        if len(text.encode()) <= cap:
            return {"name": name, "ts": 1.5, "payload": payload}
        preview = max((text[:end] for end in range(len(text)) if len(text[:end].encode()) <= cap), key=len)
        cut = {"truncated": True, "payloadBytes": len(text.encode()), "payloadPreview": preview}
        return {"name": name, "ts": 1.5, **cut}

    assert world.rpc.notifications[0]["data"] == expected(caps[0])
    assert world.rpc.result(waiting)["event"]["data"] == expected(caps[0])
    for cap in caps * 2:
        assert world.call("events.since", payloadMaxBytes=cap)["events"][0]["data"] == expected(cap)
    assert world.call("events.since")["events"][0]["data"]["payload"] == payload


def test_no_payload_is_not_null(world):
    app = world.app()
    app.post("bare")
    app.post("null", payload=None)
    events = world.call("events.since", payloadMaxBytes=4)["events"]
    assert [event["data"] for event in events] == [
        {"name": "bare", "ts": 1},
        {"name": "null", "ts": 1, "payload": None},
    ]


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 60)), max_size=120))
def test_past_the_budget_a_largest_buffer_loses_its_oldest(steps):
    budget = Budget(5, 150)
    buffers = [Buffer(budget) for _ in range(4)]
    evict = Buffer.evict

    class Watched(Buffer):
        def evict(self, number):
            if self.count_between(0, len(steps)) <= 5:
                assert budget.used > 150
                assert self.size == max(buffer.size for buffer in buffers)
            evict(self, number)

    for buffer in buffers:
        buffer.__class__ = Watched
    for seq, (which, size) in enumerate(steps, 1):
        if size:
            buffers[which].extend(seq, 0, [PostedEvent("name", 0)], [size])
        else:
            buffers[which].clear()
        retained = sum(buffer.sizes[slot] for buffer in buffers for slot in buffer.matches("*", 0))
        assert budget.used == retained <= 150


def test_a_flood_costs_only_its_own_session_and_is_told_as_dropped():
    world = World(eventBufferMaxBytes=20_000)
    quiet, loud = world.app(), world.app()
    quiet.post("rare")
    for _ in range(100):
        loud.post("noise", payload="x" * 1000)
    assert len(world.call("events.since", selector=quiet.id)["events"]) == 1
    page = world.call("events.since", selector=loud.id)
    assert page["dropped"] == 100 - len(page["events"]) > 80


def test_a_cursor_from_another_session_is_refused(world):
    world.app().post("one")
    for method in "events.since", "events.wait":
        error = world.refusal(method, since=2, name="*")
        assert (error.type, error.details) == ("invalid_request", {"latestSeq": 1})


def test_calls_never_push_an_event_out():
    world = World(eventBufferSize=4)
    app = world.app([{"name": "noop", "description": "Nothing."}])
    app.post("once")
    for _ in range(300):
        world.rpc.send("tools.call", name="noop", args={})
        app.answer(None)
    assert [event["seq"] for event in world.call("events.since")["events"]] == [1]


def test_an_interruption_shows_until_the_reader_is_past_it(world):
    app = world.app()
    app.post("a")
    assert "interruptedAfter" not in world.call("events.since")
    app.leave()
    app.resume().post("b")
    assert [world.call("events.since", since=since).get("interruptedAfter") for since in (0, 1, 2)] == [
        1,
        1,
        None,
    ]
    assert world.call("events.wait", name="b", since=1)["interruptedAfter"] == 1


def test_no_seq_is_given_out_above_the_stored_ceiling(world):
    app = world.app()
    for seq in range(1, 2500):
        app.post("tick")
        assert world.store.saved[app.id]["ceiling"] >= seq
