"""The daemon's rules and methods on a fake clock, with no socket and no file."""

import json

import msgspec
from twisted.internet.task import Clock

from appduct.core.attachment import Attachment
from appduct.core.audit import Stats
from appduct.core.calls import Calls
from appduct.core.config import parse_config
from appduct.core.feed import Feed
from appduct.core.sessions import Sessions
from appduct.daemon.caller import Caller
from appduct.daemon.methods import Host, Methods
from appduct.daemon.restarts import Restarts
from appduct.daemon.store import SessionStore
from appduct.protocol.contract import AuditStatus, ConfigChanges, Health, StoreStatus
from appduct.state.directory import StateDir
from tests.support.daemon import RpcError
from tests.support.raw_app import token_of

START = 1_800_000_000


class FakeClock(Clock):
    booted_at = 0

    def wall_time(self):
        return self.booted_at + self.seconds()


class MemoryStore:
    def __init__(self):
        self.saved = {}

    def save(self, session):
        self.saved[session.identity.id] = {
            "tokens": list(session.tokens.resume_hashes),
            "ceiling": session.events.stored(is_stopping=False, latest=None).ceiling,
        }

    def forget_session(self, session_id):
        del self.saved[session_id]

    def keep(self, record):
        self.saved[type(record), record.key] = record

    def forget(self, record):
        del self.saved[type(record), record.key]


class World:
    def __init__(self, now=START, booted_at=0, make_store=lambda clock: MemoryStore(), **config):
        self.clock = FakeClock()
        self.clock.booted_at = booted_at
        self.clock.advance(now - booted_at)
        self.logged, self.audited, self.store, self.stats = [], [], make_store(self.clock), Stats()
        feed = Feed(self.clock, lambda event: self.logged.append(json.loads(msgspec.json.encode(event))))
        config = parse_config({"advertisedIp": "127.0.0.1", **config})
        self.running_pids = set()
        self.sessions = Sessions(config, self.clock, feed, self.store, self.running_pids.__contains__)
        self.calls = Calls(self.sessions, self.stats, self.audited.append, lambda: None)
        audit, store = AuditStatus("audit", 0, 0, 30, 0, 0), StoreStatus("sessions.db", 0)
        unchanged = ConfigChanges([], [])
        host = Host(
            on_demand=False,
            started_at=START,
            wss_port=8443,
            web_port=8080,
            pin="sha256/pin",
            advertise=lambda address: None,
            audit_status=lambda: audit,
            store_status=lambda: store,
            health=lambda: Health([]),
            unapplied=lambda: unchanged,
            reload=lambda: unchanged,
            shut_down=lambda tell: None,
        )
        self.methods = Methods(self.sessions, self.calls, host).table
        self.rpc = FakeCaller(self)
        self.call = self.rpc.call

    def app(self, tools=(), events=(), alias=None, **claim):
        link = self.call("link.create", **({"alias": alias} if alias else {}))
        return FakeApp(self, link).claim(**claim).declare(tools, events)

    def refusal(self, method, **params):
        return self.rpc.error(self.rpc.send(method, **params))


def at_once(work, done):
    done(work())


def restored(directory, now, booted_at=0):
    """A world on the real store in this directory."""
    world = World(
        now, booted_at, lambda clock: SessionStore(StateDir(directory), clock, "127.0.0.1", at_once)
    )
    restarts = Restarts(world.sessions, world.store, str(directory / "retained-events"), 1, 2)
    restarts.startService()
    restarts.restore()
    return world, world.store, restarts


class FakeCaller:
    def __init__(self, world):
        self.caller = Caller(world.methods, world.sessions.feed, self)
        self.replies, self.notifications = {}, []
        self._last_id = 0

    def user(self):
        return "dev"

    def send_reply(self, line):
        reply = json.loads(line if isinstance(line, bytes) else b"".join(line.pieces))
        assert reply["id"] not in self.replies, "a request was answered twice"
        self.replies[reply["id"]] = reply

    def send_notification(self, line):
        self.notifications += [json.loads(each)["params"] for each in line.splitlines()]

    def send(self, method, **params):
        self._last_id += 1
        request = {"jsonrpc": "2.0", "id": self._last_id, "method": method, "params": params}
        self.caller.take_line(json.dumps(request).encode())
        return self._last_id

    def result(self, request_id):
        if "error" in self.replies[request_id]:
            raise self.error(request_id)
        return self.replies[request_id]["result"]

    def error(self, request_id):
        return RpcError(self.replies[request_id]["error"])

    def call(self, method, **params):
        return self.result(self.send(method, **params))


class FakeSocket:
    unsent_bytes = unanswered_pings = 0
    port = 8080
    closed_with = None
    is_abandoned = False

    def __init__(self):
        self.frames, self.ack = [], None

    def send_frame(self, frame):
        self.frames.append(json.loads(frame))

    def close_with(self, close):
        self.closed_with = close

    def refuse(self, close, cause=""):
        self.closed_with = close

    def abandon(self):
        self.is_abandoned = True

    def ping(self):
        self.unanswered_pings += 1

    def attached(self):
        self.ack = self.frames.pop()


class FakeApp:
    def __init__(self, world, link):
        self.world, self.link, self.socket = world, link, FakeSocket()

    @property
    def ack(self):
        return self.socket.ack

    @property
    def id(self):
        return self.ack["session_id"] if self.ack else self.link["sessionId"]

    def claim(self, **fields):
        return self._open("session_claim", **({"token": token_of(self.link)} | fields))

    def resume(self, token=None, **fields):
        return self._open("session_resume", resume_token=token or self.ack["resume_token"], **fields)

    def batch(self, first, *names):
        self.send("event_batch", first=first, events=[{"name": name, "ts": 1} for name in names])

    def declare(self, tools=(), events=()):
        self.send("tool_registry_snapshot", tools=list(tools))
        self.send("event_registry_snapshot", events=list(events))
        return self

    def send(self, type, **fields):
        self.send_text(self._frame(type, fields))

    def send_text(self, text):
        try:
            self.attachment.take(text)
        finally:
            self.attachment.settle()

    def post(self, name, **fields):
        self.send("event", name=name, ts=1, **fields)

    def answer(self, result, **fields):
        self.send("tool_result", id=self.socket.frames[-1]["id"], result=result, **fields)

    def pause(self):
        """Answers the daemon's ping, and sends nothing for a moment."""
        self.socket.unanswered_pings = 0
        self.world.clock.advance(0.1)

    def leave(self, reason="connection_lost"):
        self.attachment.lose(reason)

    def _frame(self, type, fields):
        return json.dumps({"type": type, "session_id": self.id, **fields}, ensure_ascii=False).encode()

    def _open(self, type, **fields):
        socket, frame = FakeSocket(), self._frame(type, {"protocol_version": 2, **fields})
        attachment = Attachment(self.world.sessions, self.world.stats, socket, "native")
        attachment.take(frame)
        self.socket, self.attachment = socket, attachment
        return self


def event(name, **fields):
    return {"name": name, "description": "It happened.", **fields}
