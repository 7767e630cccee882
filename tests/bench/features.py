"""Each feature, as a trial at a given size through a given interface."""

import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from typing import NamedTuple

from tests.bench import callers, inputs, logs, timeline
from tests.bench.callers import CALLERS
from tests.bench.stage import CuttableHost, Stage, post_all, register
from tests.bench.timing import Trial
from tests.cli.running import appduct
from tests.support.daemon import PATIENCE_SECONDS

# Under `rpc`, the app's side of a feature is played by bare WebSocket frames.
INTERFACES = {
    "rpc": "RPC",
    "cli": "CLI, JSON",
    "cli-text": "CLI, text",
    "mcp": "MCP",
    "client": "Client",
    "asyncio": "Client, asyncio",
    "sdk": "App SDK",
}
_READERS = tuple(CALLERS)
_JSON_READERS = tuple(name for name in CALLERS if name != "cli-text")
_APPS = "rpc", "sdk"
_TOOLS_IN_A_FRAME = 300
_POSTED = {"name": "posted", "description": "Holds rows."}


def pair(stage, interface, random, size):
    app = stage.app(inputs.tools(random, size))
    if interface == "sdk":

        def run():
            app.connect(state_dir=stage.state_dir)
            return app.session_id
    else:
        run = partial(CALLERS[interface](stage, app).pair, app.connect)
    return Trial(run, ("active", size), partial(_state_and_tools, stage))


def resume(stage, interface, random, size):
    tools = inputs.tools(random, size)
    if interface == "rpc":
        raw = stage.raw_app().claim()

        def run():
            _upsert(raw.resume().declare(tools[:_TOOLS_IN_A_FRAME]), "tool", tools[_TOOLS_IN_A_FRAME:])
            return raw.id
    else:
        host, is_back = CuttableHost(), threading.Semaphore(0)
        app = stage.app(tools, _host=host)
        app.on_state(lambda state, _: state == "active" and is_back.release())

        def run():
            host.cut()
            assert is_back.acquire(timeout=PATIENCE_SECONDS) and app.flush()
            return app.session_id

    return Trial(run, ("active", size), partial(_state_and_tools, stage))


def relaunch(stage, interface, random, size):
    """From the old run's clean exit until the new one has the session, with its tools."""
    tools, alias = inputs.tools(random, size), f"app-{size}"
    if interface == "rpc":
        raw = stage.raw_app().claim(run="first")

        def run():
            raw.socket.close(1000, "app_closed")
            raw.resume(run=str(random.random())).declare(tools[:_TOOLS_IN_A_FRAME])
            _upsert(raw, "tool", tools[_TOOLS_IN_A_FRAME:])
            return raw.id
    else:
        launches = [stage.unpaired_app()]
        launches[-1].connect(state_dir=stage.state_dir, alias=alias)

        def run():
            launches.pop().close()
            launches.append(stage.unpaired_app(tools))
            launches[-1].connect(state_dir=stage.state_dir, alias=alias)
            return launches[-1].session_id

    runs = count(2)

    def observe(session_id):
        return *_state_and_tools(stage, session_id), stage.session(session_id)["run"] == next(runs)

    return Trial(run, ("active", size, True), observe)


def list_tools(stage, interface, random, size):
    tools = inputs.tools(random, size)
    return Trial(_declared(stage, interface, tools, []).tools, inputs.sorted_names(tools))


def list_events(stage, interface, random, size):
    events = inputs.declared_events(random, size)
    return Trial(_declared(stage, interface, [], events).declared_events, inputs.sorted_names(events))


def describe(stage, interface, random, size):
    (tool,) = inputs.tools(random, 1, fields=size)
    return Trial(
        partial(_declared(stage, interface, [tool], []).describe, tool["name"]), tool["input_schema"]
    )


def call(stage, interface, random, size):
    """The tool returns its args. For `sdk` it is called by RPC, and checks both against their types."""
    schemas = {"input_schema": inputs.Rows, "output_schema": inputs.Rows} if interface == "sdk" else {}
    app = stage.app([inputs.ECHO | schemas])
    args = inputs.rows(random, size)
    return Trial(partial(CALLERS.get(interface, callers.Rpc)(stage, app).call, "echo", args), args)


def declare(stage, interface, random, size):
    """One change for each tool and each event, on a live session."""
    tools, events = inputs.tools(random, size), inputs.declared_events(random, size)
    if interface == "rpc":
        raw = stage.raw_app().claim().declare()
        selector = raw.id

        def send():
            _upsert(raw, "tool", tools)
            _upsert(raw, "event", events)
    else:
        app = stage.app()
        selector = app.session_id

        def send():
            for tool, event in zip(tools, events, strict=True):
                register(app, tool)
                app.register_event(**event)
            assert app.flush()

    def run():
        description = f"Version {random.random()}."
        for descriptor in tools + events:
            descriptor["description"] = description
        send()
        return description

    def changed(description):
        listed = [
            each
            for kind in ("tools", "events")
            for each in stage.call(f"{kind}.list", selector=selector)[kind]
        ]
        return inputs.sorted_names(each for each in listed if each["description"] == description)

    return Trial(run, inputs.sorted_names(tools + events), changed)


def post(stage, interface, random, size, rows):
    events = _events(random, size, rows)
    if interface == "sdk":
        app = stage.app(events=[_POSTED])
        return posting(stage, app.session_id, events, partial(post_all, app))
    raw = stage.raw_app().claim().declare()

    def send(events):
        for event in events:
            raw.post(*event)
        raw.settle()

    return posting(stage, raw.id, events, send)


def posting(stage, selector, events, send):
    """A trial of `send(events)`, after which the daemon must hold those events as its latest."""

    def run():
        cursor = stage.session(selector)["latestSeq"]
        send(events)
        return cursor

    def arrived(cursor):
        page = stage.call("events.since", selector=selector, since=cursor)
        return [(event["data"]["name"], event["data"]["payload"]) for event in page["events"]]

    return Trial(run, events, arrived)


def drain(stage, interface, random, size, rows):
    events = _events(random, size, rows)
    return Trial(_holding(stage, interface, events).drain, [payload for _, payload in events])


def wait(stage, interface, random, size):
    events = _events(random, 1, size)
    return Trial(partial(_holding(stage, interface, events).wait, "post*"), events[0][1])


def call_and_wait(stage, interface, random, size):
    app, payload = stage.app(events=[_POSTED]), inputs.rows(random, size)
    app.register_tool("act", "Posts an event.", lambda: app.post_event("posted", payload))
    return Trial(partial(CALLERS[interface](stage, app).call_and_wait, "act", "post*"), payload)


def tail(stage, interface, random, size):
    caller, events = _holding(stage, interface, []), _events(random, size, 1)
    next_payload = caller.tail()

    def run():
        post_all(caller.app, events)
        return [next_payload() for _ in events]

    return Trial(run, [payload for _, payload in events])


def restart(stage, interface, random, size):
    """Until a new daemon answers, with sessions of 50 tools and 200 events each."""
    own = stage.keep(Stage())
    tools, events = inputs.tools(random, 50), _events(random, 200, 1)
    for _ in range(size):
        raw = own.raw_app().claim().declare(tools)
        for event in events:
            raw.post(*event)
        raw.settle().leave()

    pids = [own.daemon.process.pid]

    def by_rpc():
        own.call("daemon.shutdown")
        own.daemon.process.wait(PATIENCE_SECONDS)
        own.daemon.start()

    def by_cli():
        assert appduct("daemon", "restart", "--json", "--state-dir", own.state_dir).data
        own.daemon.rpc = own.daemon.connect()

    def kept(_):
        pids.append(own.call("daemon.hello")["pid"])
        assert pids[-1] != pids[-2]
        return [
            (each["toolCount"], len(own.call("events.since", selector=each["sessionId"], since=0)["events"]))
            for each in own.call("sessions.list")
        ]

    return Trial(by_rpc if interface == "rpc" else by_cli, [(len(tools), len(events))] * size, kept)


def _events(random, size, rows):
    return [("posted", inputs.rows(random, rows)) for _ in range(size)]


def _upsert(raw, kind, descriptors):
    for descriptor in descriptors:
        raw.send(f"{kind}_registry_delta", operation="upsert", **{kind: descriptor})
    raw.settle()


def _declared(stage, interface, tools, events):
    return CALLERS[interface](stage, stage.app(tools, events))


def _holding(stage, interface, events):
    caller = _declared(stage, interface, [], [_POSTED])
    post_all(caller.app, events)
    return caller


def _state_and_tools(stage, session_id):
    session = stage.session(session_id)
    return session["state"], session["toolCount"]


class Case(NamedTuple):
    feature: str
    # `{}` stands for the usual size.
    label: str
    size: int
    interfaces: tuple[str, ...]
    build: Callable[..., Trial]


CASES = [
    Case("pair", "Pair an app of {} tools", 50, (*_JSON_READERS, "sdk"), pair),
    Case("resume", "Resume with {} tools", 50, _APPS, resume),
    Case("relaunch", "Relaunch an app of {} tools", 50, _APPS, relaunch),
    Case("list", "List {} tools", 50, _READERS, list_tools),
    Case("list", "List {} declared events", 50, _READERS, list_events),
    Case("describe", "Describe a tool of {} fields", 10, _JSON_READERS, describe),
    Case("call", "Call with {} rows each way", 2, (*_JSON_READERS, "sdk"), call),
    Case("call", "Call with {} rows each way", 200, (*_JSON_READERS, "sdk"), call),
    Case("declare", "Declare {0} tools and {0} events", 20, _APPS, declare),
    Case("post", "Post {} events of one row", 200, _APPS, partial(post, rows=1)),
    Case("post", "Post {} events of 50 KB", 5, _APPS, partial(post, rows=inputs.LARGE_ROWS)),
    Case("drain", "Drain {} events of one row", 50, _READERS, partial(drain, rows=1)),
    Case("drain", "Drain {} events of 50 KB", 5, _READERS, partial(drain, rows=inputs.LARGE_ROWS)),
    Case("wait", "Wait for a retained event of {} rows", 50, _JSON_READERS, wait),
    Case("wait", "Call, and wait for an event of {} rows", 3, _JSON_READERS, call_and_wait),
    Case("tail", "Post and tail {} events of one row", 200, ("rpc", "cli", "cli-text"), tail),
    Case("logs", "Log and redact {} lines", 200, _APPS, partial(logs.ingest, make_lines=logs.ordinary_lines)),
    Case(
        "logs",
        "Log and redact 40 hard lines of {} characters",
        400,
        _APPS,
        partial(logs.ingest, make_lines=logs.hard_lines),
    ),
    Case("logs", "Read {} logs", 50, _READERS, logs.read),
    Case("logs", "Call, with a digest of {} errors", 20, _JSON_READERS, logs.digest),
    Case(
        "timeline", "Read the timeline of {} calls, each with a log and an event", 17, _READERS, timeline.read
    ),
    Case("restart", "Restart with {} sessions", 3, ("rpc", "cli"), restart),
]
