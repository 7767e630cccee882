"""Jobs of a fixed size in a small and in a large setting. Their cost to the daemon should be the same."""

from collections.abc import Callable
from functools import partial
from itertools import cycle, product, repeat
from typing import NamedTuple

from tests.bench import callers, inputs, timeline
from tests.bench.features import posting
from tests.bench.stage import post_all, register
from tests.bench.timing import Trial

PAGE = 50
# More than any table of recent names is likely to hold.
_POSTS = 2000
_LONG_WAIT_MS = 600_000


def retained(stage, random, size, names):
    """Half of the events match the glob. `names` is how many there are of each half, if not one each."""
    app = stage.poster()
    events = [(f"{random.choice(['cart', 'net'])}.{at % (names or size)}", at) for at in range(size)]
    post_all(app, events)
    since = size // 5
    ask = partial(stage.call, selector=app.session_id, since=since)
    later = events[since:]

    def drain(patterns, matches):
        def payloads(page):
            return [event["data"]["payload"] for event in page["events"]], page["remaining"]

        expected = matches[:PAGE], len(matches[PAGE:])
        return Trial(lambda: ask("events.since", name=next(patterns), limit=PAGE), expected, payloads)

    # They all mean `cart.*`, and are too many for the daemon to remember.
    new_globs = cycle("c{}a{}r{}t{}.{}*".format(*gaps) for gaps in product(["", "*", "**", "***"], repeat=5))
    exact = later[0][0]
    in_cart = [at for name, at in later if name.startswith("cart.")]
    return {
        ("drain", f"Drain {PAGE}"): drain(repeat("*"), [at for _, at in later]),
        ("drain", f"Drain up to {PAGE} by name"): drain(
            repeat(exact), [at for name, at in later if name == exact]
        ),
        ("drain", f"Drain {PAGE} by the same glob again"): drain(repeat("cart.*"), in_cart),
        ("drain", f"Drain {PAGE} by a new glob"): drain(new_globs, in_cart),
        ("wait", "Wait by the same glob again"): Trial(
            lambda: ask("events.wait", name="cart.*")["event"]["data"]["payload"], in_cart[0]
        ),
    }


def long_timeline(stage, random, size):
    app = stage.poster()
    post_all(app, [("old", at) for at in range(size)])
    names = ["old"] * PAGE + timeline.make_calls(stage, app, random, 10)
    newest = partial(callers.Rpc(stage, app).timeline, PAGE)
    return {("timeline", f"Read the newest {PAGE} entries"): Trial(newest, names[-PAGE:])}


def full_buffer(stage, random, size):
    app = stage.poster()
    post_all(app, [("old", at) for at in range(size)])
    return _posts(stage, app, random, min(size, _POSTS))


def registry(stage, random, size):
    tools = inputs.without_schemas(inputs.tools(random, size))
    events = inputs.without_schemas(inputs.declared_events(random, size))
    app = stage.app(tools, events)
    tool, event = random.choice(tools), random.choice(events)
    ask = partial(stage.call, selector=app.session_id)

    def change_tool():
        register(app, tool).remove()
        tool["description"] = f"Version {random.random()}."
        register(app, tool)
        assert app.flush()

    def change_event():
        app.register_event(**event).remove()
        app.register_event(**event)
        assert app.flush()

    def is_changed(_):
        return ask("tools.describe", name=tool["name"])["description"] == tool["description"]

    def list_after(change, kind, descriptors, **query):
        def run():
            change()
            return [each["name"] for each in ask(f"{kind}.list", limit=PAGE // 2, **query)[kind]]

        return Trial(run, inputs.sorted_names(descriptors)[: PAGE // 2])

    in_group = [each for each in tools if each["group"].startswith("cart")]
    return {
        ("declare", "Change a tool"): Trial(change_tool, True, is_changed),
        ("list", "Change a tool, and list 25"): list_after(change_tool, "tools", tools),
        ("list", "Change a tool, and list 25 of a group"): list_after(
            change_tool, "tools", in_group, group="cart"
        ),
        ("list", "Change an event, and list 25"): list_after(change_event, "events", events),
        **_call(stage, app, random, tool),
    }


def idle_waits(stage, random, size, pattern):
    app, rpc = stage.poster(), stage.daemon.connect()
    for number in range(size):
        name = pattern.format(number)
        rpc.send("events.wait", selector=app.session_id, name=name, timeoutMs=_LONG_WAIT_MS, notices=True)
        assert "waiting" in rpc.notification()
    app.register_tool("act", "Posts an event.", lambda: app.post_event("done", 1))
    call_and_wait = partial(callers.Rpc(stage, app).call_and_wait, "act", "do*")
    return _posts(stage, app, random) | {("wait", "Call, and wait by glob"): Trial(call_and_wait, 1)}


def idle_subscribers(stage, random, size):
    app = stage.poster()
    for number in range(size):
        stage.daemon.connect().call("events.subscribe", kinds=["app_event"], name=f"never.{number}")
    return _posts(stage, app, random) | _call(stage, app, random)


def idle_sessions(stage, random, size):
    for _ in range(size):
        stage.raw_app(transport="web").claim()
    app, newcomer = stage.poster(), stage.app()

    def pair():
        stage.call("sessions.revoke", selector=newcomer.session_id)
        return stage.session(callers.Rpc(stage, newcomer).pair(newcomer.connect))["state"]

    newcomer.on_error(lambda revoked: None)
    return _posts(stage, app, random) | _call(stage, app, random) | {("pair", "Pair"): Trial(pair, "active")}


def _posts(stage, app, random, count=_POSTS):
    def trial(names):
        events = [(f"order.{at % names}", random.random()) for at in range(count)]
        return posting(stage, app.session_id, events, partial(post_all, app))

    return {
        ("post", f"Post {count:,} of 10 names"): trial(10),
        ("post", f"Post {count:,} of as many names"): trial(count),
    }


def _call(stage, app, random, tool=inputs.ECHO):
    register(app, tool)
    assert app.flush()
    args = inputs.rows(random, 1)
    return {("call", "Call"): Trial(partial(callers.Rpc(stage, app).call, tool["name"], args), args)}


class Setting(NamedTuple):
    # `{}` stands for the two sizes.
    label: str
    small: int
    large: int
    features: tuple[str, ...]
    # Gives trials by (feature, label).
    build: Callable[..., dict]
    holds_events: bool = False


_READS, _WAITS = ("drain", "wait"), ("post", "wait")
SETTINGS = [
    Setting("{} retained events of 10 names", 2000, 100_000, _READS, partial(retained, names=5), True),
    Setting("{} retained events of 1,000 names", 2000, 100_000, _READS, partial(retained, names=500), True),
    Setting("{} retained events of as many names", 2000, 100_000, _READS, partial(retained, names=0), True),
    Setting("A timeline with {} retained events", 4096, 40_960, ("timeline",), long_timeline, True),
    Setting("A full buffer of {} events", 2000, 100_000, ("post",), full_buffer, True),
    Setting("{} tools and events", 100, 10_000, ("declare", "list", "call"), registry),
    Setting("{} idle waits by name", 1, 1000, _WAITS, partial(idle_waits, pattern="never.{}")),
    Setting("{} idle waits by glob", 1, 1000, _WAITS, partial(idle_waits, pattern="*never.{}.*")),
    Setting("{} idle subscribers", 1, 1000, ("post", "call"), idle_subscribers),
    Setting("{} idle sessions", 1, 1000, ("post", "call", "pair"), idle_sessions),
]
