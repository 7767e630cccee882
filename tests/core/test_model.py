"""Tabs and programs that reload, crash and lose their sockets, under a daemon that restarts, by seed."""

import random
from collections import Counter
from itertools import count

import pytest

from appduct.protocol.closes import Close, Refusal
from tests.core.world import START, FakeApp, restored
from tests.support.raw_app import tool

KINDS = "event", "log"
RARER_STEPS = "tab", "tab", "program", "duplicate", "close", "crash", "busy", "lose", "wait", "stop", "kill"


class Run:
    """What an SDK does, for one launch of a tab or a program."""

    def __init__(self, model, instance=None, pid=None):
        self.model, self.instance, self.pid = model, instance, pid
        self.app, self.is_busy = None, False
        self.begin()

    def begin(self):
        self.id, self.session, self.posted, self.sent = f"run{next(self.model.numbers)}", None, [], 0
        self.model.posts[self.id] = self.posted

    @property
    def is_connected(self):
        return bool(self.app and self.app.ack and self.is_greeted)

    def count(self, kind, upto=None):
        return sum(each == kind for each, _ in self.posted[:upto])

    def connect(self):
        world, self.is_greeted = self.model.world, False
        named = (
            {"project": "/shop", "name": "api", "pid": self.pid}
            if self.pid
            else {"project": "/shop", "name": "web"}
        )
        claim = {"run": self.id, "posted": self.count("event"), "logs_posted": self.count("log")}
        claim |= {"continued": bool(self.session)} | ({"instance": self.instance} if self.instance else {})
        try:
            self.app = FakeApp(world, world.call("link.create", app=named)).claim(**claim)
        except Refusal as refusal:
            assert refusal.close is Close.RUN_ENDED
            self.begin()
            self.connect()

    def work(self):
        """Takes all that the daemon has sent, and then sends what is waiting."""
        if self.app and self.app.socket.is_abandoned:
            assert not self.pid, "a live program was displaced"
            self.app = None
        if self.app and self.app.socket.closed_with:
            self.app = None
        if not (self.app and self.app.ack) or self.is_busy:
            return
        if not self.is_greeted:
            self.greet(self.app.ack)
        frames, self.app.socket.frames = self.app.socket.frames, []
        for frame in frames:
            if frame["type"] == "run_check":
                self.app.send("run_alive")
            elif frame["type"] == "tool_call":
                began = {"after": self.count("event"), "logs_after": self.count("log")}
                self.model.ran.append((frame["args"]["n"], self.instance))
                self.post(f"by{frame['args']['n']}")
                self.send()
                self.app.send("tool_result", id=frame["id"], result=None, **began)
        self.send()

    def greet(self, ack):
        self.is_greeted, self.session, self.sent = True, ack["session_id"], 0
        self.received = {"event": ack["events_received"], "log": ack["logs_received"]}
        self.instance = ack.get("instance", self.instance)
        self.model.sessions[self.id] = self.session
        self.app.declare([tool("work")])

    def post(self, suffix=""):
        self.posted.append((self.model.random.choice(KINDS), f"{self.id}.{len(self.posted)}.{suffix}"))

    def send(self):
        for at, (kind, name) in list(enumerate(self.posted))[self.sent :]:
            if (number := self.count(kind, at + 1)) <= self.received[kind]:
                continue
            self.model.sends[name] += 1
            if kind == "event":
                self.app.send("event_batch", first=number, events=[{"name": name, "ts": 1}])
            else:
                log = {
                    "name": name,
                    "ts": 1,
                    "level": "info",
                    "message": "",
                    "after": self.count("event", at),
                }
                self.app.send("log_batch", first=number, logs=[log])
        self.sent = len(self.posted)

    def hang_up(self, reason="connection_lost"):
        if self.app:
            self.app.leave(reason)
        self.app = None

    def exit(self):
        """Leaves its calls to the next run, and returns the closing of its socket."""
        if not (self.is_connected and not self.app.socket.is_abandoned):
            return self.hang_up
        self.send()
        self.app.send("app_closing", running=[])
        return lambda: self.hang_up("app_closed")


class Model:
    def __init__(self, seed, directory):
        self.random, self.directory, self.numbers = random.Random(seed), directory, count(1)
        self.runs, self.posts, self.sessions = [], {}, {}
        self.meant_for, self.ran, self.read, self.cursor = {}, [], [], {}
        self.sends = Counter()
        self.start_daemon(START)
        self.read_on()

    def start_daemon(self, now):
        self.world, self.store, self.restarts = restored(self.directory, now)
        config = self.world.sessions.config
        config.event_buffer_size = config.log_buffer_size = config.call_buffer_size = 6
        self.world.sessions.apply_config()
        self.world.running_pids.update(run.pid for run in self.runs)

    def restart(self, is_clean):
        for run in self.runs:
            if is_clean:
                run.hang_up("daemon_restart")
            run.app = None
        self.restarts.stopService() if is_clean else self.store.close()
        self.start_daemon(self.world.clock.seconds() + 1)

    def launch(self, **who):
        self.runs.append(run := Run(self, **who))
        self.world.running_pids.add(run.pid)
        run.connect()
        return run

    def end(self, run):
        self.runs.remove(run)
        self.world.running_pids.discard(run.pid)
        run.is_busy = False
        return run

    def reload(self, run):
        own = [each for each in self.world.sessions.by_id.values() if each.run.instance == run.instance]
        close = self.end(run).exit()
        if is_early := self.random.random() < 0.5:
            close()
        again = self.launch(instance=run.instance)
        if not is_early:
            close()
        self.world.clock.advance(0)
        # A copy that has yet to hear its ack has its original's id, and only an answer can tell them apart.
        if own and [each.instance for each in self.runs].count(run.instance) == 1:
            assert again.app.id == own[0].identity.id, "a tab did not get its own session"

    def call(self):
        if sessions := list(self.world.sessions.by_id.values()):
            session, number = self.random.choice(sessions), next(self.numbers)
            request = self.world.rpc.send(
                "tools.call", selector=session.identity.id, name="work", args={"n": number}
            )
            self.meant_for[number] = session.identity.id, session.run.instance, self.world.rpc, request

    def read_on(self):
        page = self.world.call("timeline.read", limit=self.random.randint(1, 12), **self.cursor)
        self.cursor = {"cursor": page["cursor"]}
        self.read += page["entries"]
        return page["remaining"]

    def step(self):
        choose, number = self.random.choice, next(self.numbers)
        run = choose(self.runs) if self.runs else None
        match choose([*["post", "call", "read", "reload", "connect"] * 3, *RARER_STEPS]):
            case "tab" if len(self.runs) < 4:
                self.launch(instance=f"tab{number}")
            case "program" if len(self.runs) < 4:
                self.launch(pid=number)
            case "duplicate" if run and run.instance and run.is_connected and len(self.runs) < 4:
                self.launch(instance=run.instance)
            case "reload" if run and run.instance:
                self.reload(run)
            case "close" if run:
                self.end(run).exit()()
            case "crash" if run:
                run.post()
                self.end(run).hang_up()
            case "busy" if run and run.pid:
                run.is_busy = not run.is_busy
            case "lose" if run:
                run.hang_up()
            case "connect" if run and not run.app:
                run.connect()
            case "post" if run:
                for _ in range(choose([1, 2, 9])):
                    run.post()
            case "call":
                self.call()
                # Half of them meet whatever happens next before they arrive.
                if self.random.random() < 0.5:
                    return
            case "read":
                self.read_on()
            case "wait":
                self.world.clock.advance(choose([1, 1, 11, 601]))
            case "stop" | "kill" as how:
                self.restart(how == "stop")
        for _ in range(3):
            for each in self.runs:
                each.work()
            self.world.clock.advance(0)

    def finish(self):
        for run in list(self.runs):
            self.end(run).exit()()
        self.world.clock.advance(601)
        while self.read_on():
            pass
        self.store.close()

    def is_told(self, session, kind, start=0, end=None):
        return any(
            kind in entry.get("of", ()) and entry["sessionId"] in (session, "")
            for entry in self.read[start:end]
        )


@pytest.mark.parametrize("seed", range(30))
def test_no_call_runs_twice_or_elsewhere_and_nothing_is_lost_untold(seed, tmp_path):
    model = Model(seed, tmp_path)
    for _ in range(250):
        model.step()
    model.finish()

    assert max(Counter(number for number, _ in model.ran).values(), default=1) == 1
    assert all(model.meant_for[number][1] in (None, instance) for number, instance in model.ran)

    posted = [(each["name"], at) for at, each in enumerate(model.read) if each["kind"] in KINDS]
    places = dict(posted)
    assert len(places) == len(posted), "an entry came twice"
    for run, session in model.sessions.items():
        # A restart keeps events and not logs, so a reader may get the events before such a log comes again.
        found = [places[name] for _, name in model.posts[run] if name in places and model.sends[name] == 1]
        assert found == sorted(found), "entries came out of the app's order"
        for kind in KINDS:
            own = [places.get(name) for each, name in model.posts[run] if each == kind]
            for at in (at for at, place in enumerate(own) if place is None):
                start = max(filter(None, own[:at]), default=0)
                end = min(filter(None, own[at:]), default=None)
                assert model.is_told(session, kind, start, end), f"{run} lost a {kind} untold"

    calls = [(each, at) for at, each in enumerate(model.read) if each["kind"] == "call"]
    ended = Counter(each["args"]["n"] for each, _ in calls if "outcome" in each)
    first_seen = {each["args"]["n"]: at for each, at in reversed(calls)}
    for number, (session, _, caller, request) in model.meant_for.items():
        # A call that a restart cut off while it was held never began, and its caller is told.
        assert ended[number] == 1 or model.is_told(session, "call") or request not in caller.replies
        assert ended[number] <= 1
    for name, at in places.items():
        if (number := name.partition("by")[2]) and int(number) in first_seen:
            assert first_seen[int(number)] < at, "a call came after what its handler did"
