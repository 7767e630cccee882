"""Hellos, claims and resumes in any order, against a link, a session, a pairing and a bystander."""

import hashlib
import hmac
import json

from appduct.core.attachment import Attachment
from appduct.protocol.closes import Refusal
from tests.core.world import FakeApp, FakeSocket, World
from tests.support.raw_app import token_of

MOST_STEPS = 12


class Stage:
    """In a message, `$link` stands for the link's id, `$link!` for its token, and so on."""

    def __init__(self):
        self.world, self.words, self.peers = World(), {}, []
        self._app("pairing").leave()
        self.world.call("sessions.prune")
        self.app, self.bystander = self._app("session"), self._app("bystander")
        link = self.world.call("link.create", transport="web")
        self.words |= {"$link": link["sessionId"], "$link!": token_of(link)}
        # The bystander's token is never given out.
        self._private = self.words.pop("$bystander!")

    def _app(self, name):
        app = FakeApp(self.world, self.world.call("link.create", transport="web"))
        app.socket, app.attachment = self._socket()
        claim = {"protocol_version": 2, "token": token_of(app.link), "run": name, "keeps_pairing": True}
        app.send("session_claim", **claim)
        app.declare().batch(1, "tick")
        self.words |= {f"${name}": app.id, f"${name}!": app.ack["resume_token"]}
        return app

    def _socket(self):
        socket = FakeSocket()
        return socket, Attachment(self.world.sessions, self.world.stats, socket, "web")

    def take(self, step):
        """A message goes on the newest socket, until that has claimed or been closed."""
        if step == "wait":
            self.world.clock.advance(1)
        elif step == "leave":
            for attachment in self.app.attachment, *(peer.attachment for peer in self.peers):
                attachment.lose("connection_lost")
            for peer in self.peers:
                peer.socket.abandon()
        else:
            if not self.peers or self.peers[-1].has_claimed or self.peers[-1].is_closed:
                self.peers.append(Peer(*self._socket()))
            self._send(self.peers[-1], json.dumps(step))
        for peer in self.peers:
            if ack := peer.socket.ack:
                self.words |= {"$latest": ack["session_id"], "$latest!": ack["resume_token"]}

    def _send(self, peer, text):
        for word, value in self.words.items():
            text = text.replace(f'"{word}"', f'"{value}"')
        message = json.loads(text)
        try:
            peer.attachment.take(text.encode())
            peer.attachment.settle()
        except Refusal as refusal:
            peer.socket.refuse(refusal.close)
            peer.attachment.lose("connection_lost")
            return
        if message["type"] == "session_hello":
            self._check_proof(message, *peer.socket.frames)
        else:
            token = message["token" if message["type"] == "session_claim" else "resume_token"]
            peer.has_claimed = True
            assert token in self.words.values(), "a made-up token was not refused"

    def _check_proof(self, hello, answer):
        assert answer.keys() == {"type", "session_id", "proofs"} and answer["proofs"]
        if hello["session_id"] == self.bystander.id:
            # The daemon reads the escape of a lone surrogate as U+FFFD.
            nonce = hello["nonce"].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            key = hashlib.sha256(self._private.encode()).digest()
            assert answer["proofs"] == [hmac.digest(key, f"8080:{nonce}".encode(), "sha256").hex()]


class Peer:
    def __init__(self, socket, attachment):
        self.socket, self.attachment, self.has_claimed = socket, attachment, False

    @property
    def is_closed(self):
        return self.socket.closed_with is not None or self.socket.is_abandoned


def check(data):
    try:
        steps = list(json.loads(data))[:MOST_STEPS]
        json.dumps([[steps]])
    except (ValueError, TypeError, RecursionError):
        return
    stage = Stage()
    for step in steps:
        stage.take(step)
    stage.world.clock.pump([1] * 7)
    open_peers = [peer for peer in stage.peers if peer.has_claimed and not peer.is_closed]
    assert all(peer.socket.ack for peer in open_peers), "a claim was never answered"
    ids = [peer.socket.ack["session_id"] for peer in open_peers]
    assert len(ids) == len(set(ids)), "two sockets hold one session"
    listed = stage.world.call("sessions.list")
    assert len({each["alias"] for each in listed}) == len(listed), "two sessions have one alias"
    bystander = stage.bystander
    assert bystander.attachment.session.socket is bystander.socket and not bystander.socket.frames


def seeds():
    def hello(name):
        return {"type": "session_hello", "session_id": f"${name}", "nonce": "n"}

    def opening(name, run, **fields):
        kind, key = ("claim", "token") if name == "link" else ("resume", "resume_token")
        counts = {"protocol_version": 2, "run": run, "posted": 3, "logs_posted": 1, "keeps_pairing": True}
        return {"type": f"session_{kind}", "session_id": f"${name}", key: f"${name}!", **counts, **fields}

    stories = [
        [hello("link"), opening("link", "a", device_model="Pixel"), opening("link", "a"), "leave"],
        [hello("session"), opening("session", "session", continued=True), opening("latest", "b"), "wait"],
        [opening("session", "b"), "wait", opening("session", "session", continued=True)],
        ["leave", opening("session", "b"), opening("session", "c"), opening("latest", "d"), "wait"],
        [hello("pairing"), opening("pairing", "a"), opening("pairing", "b"), hello("latest")],
        [hello("bystander"), opening("session", "bystander", session_id="$bystander")],
    ]
    return [json.dumps(story).encode() for story in stories]
