"""Links, pins, restarts and flushing, against a real daemon."""

import json
import signal
import threading
import time
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

from appduct.app import App, AppductError
from appduct.control.locator import Locator
from appduct.protocol.link import deep_link, page_link
from tests.support.daemon import PATIENCE_SECONDS, Rpc, eventually

OTHER_PIN = "sha256/" + "A" * 43 + "="


def new_link(daemon, pin=None, **params):
    link = daemon.call("link.create", **params)
    return deep_link("shop", link["deepLinkPayload"], pin or link["pin"])


def payloads(daemon):
    return [event["data"]["payload"] for event in daemon.call("events.since")["events"]]


@pytest.mark.parametrize(
    ("transport", "form"),
    [
        ("native", lambda link: deep_link("shop", link["deepLinkPayload"], link["pin"])),
        ("native", lambda link: link["deepLinkPayload"]),
        ("web", lambda link: page_link("http://localhost:5173/", link["deepLinkPayload"])),
        ("web", lambda link: f" {link['deepLinkPayload']}\r\n"),
    ],
    ids=["deep link", "native payload", "page", "web payload"],
)
def test_every_form_of_link(daemon, app, transport, form):
    app.register_tool("ping", "Pings.", lambda: "pong")
    link = daemon.call("link.create", transport=transport)
    app.connect(form(link))
    assert (app.state, app.session_id, app.alias) == ("active", link["sessionId"], "test-app")
    assert daemon.call("tools.call", name="ping", args={})["result"] == "pong"


def test_pairing_starts_a_daemon(state_dir, app, monkeypatch):
    monkeypatch.undo()
    app.connect(state_dir=state_dir, alias="mine")
    with closing(Rpc(state_dir / "daemon.sock")) as rpc:
        assert [session["alias"] for session in rpc.call("sessions.list")] == ["mine"]


def test_connect_returns_once_the_daemon_has_big_registries(daemon, app):
    for number in range(300):
        app.register_tool(f"t{number}", "x" * 4000, lambda: None)
        app.register_event(f"e{number}", "x" * 4000)
    app.connect()
    assert [daemon.call(f"{kind}.list", limit=1)["total"] for kind in ("events", "tools")] == [300, 300]


def test_a_wrong_pin_sends_no_token(daemon, make_app):
    link = daemon.call("link.create")
    right, wrong = (deep_link("shop", link["deepLinkPayload"], pin) for pin in (link["pin"], OTHER_PIN))
    for app, text in [(make_app(), wrong), (make_app(pins=[OTHER_PIN]), right)]:
        with pytest.raises(AppductError, match="does not trust"):
            app.connect(text)
    # Had the token been sent, it would be spent.
    app = make_app(dev=False, pins=[OTHER_PIN, link["pin"]])
    app.connect(wrong)
    assert app.state == "active"


def test_a_program_with_its_own_pin_reports_a_change_of_key(daemon, state_dir, make_app):
    pinned, plain = make_app(pins=[daemon.call("link.create")["pin"]]), make_app()
    pinned.connect(alias="pinned")
    plain.connect(alias="plain")
    daemon.stop()
    (state_dir / "key.pem").unlink()
    eventually(lambda: plain.state == "reconnecting")
    daemon.start()
    eventually(lambda: (pinned.state, plain.state) == ("closed", "active"))
    assert eventually(lambda: [error.type for error in pinned.errors]) == ["pin_mismatch"]


def test_production_is_inert(state_dir, make_app):
    app = make_app(dev=False)
    app.connect()
    assert (app.state, app.post_event("a")) == ("idle", False)
    assert [path.name for path in state_dir.iterdir()] == ["config.json"]


def test_pins_must_be_a_list_of_pins():
    with pytest.raises(ValueError, match="list of pins"):
        App(pins=OTHER_PIN)


def test_a_failed_claim_raises_its_cause(daemon, make_app):
    used, unused = new_link(daemon), new_link(daemon)
    make_app().connect(used)
    with pytest.raises(AppductError, match="already_claimed"):
        make_app().connect(used)
    daemon.stop()
    with pytest.raises(AppductError, match=r"connection_error: Cannot connect to the daemon at 127\.0\.0\.1"):
        make_app().connect(unused)


def test_connect_gives_up_on_a_frozen_daemon(daemon, app):
    link = new_link(daemon)
    daemon.process.send_signal(signal.SIGSTOP)
    with pytest.raises(AppductError, match="did not answer"):
        app.connect(link, timeout=0.2)
    eventually(lambda: app.state == "closed")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_resumes_after_a_daemon_restart(daemon, app, how):
    states = []
    app.on_state(lambda state, reason: states.append(state))
    app.register_tool("ping", "Pings.", lambda: "pong")
    app.register_event("away", "Posted with no daemon.")
    app.connect()
    daemon.stop(how)
    eventually(lambda: app.state == "reconnecting")
    app.post_event("away", 1)
    daemon.start()
    assert app.flush()
    assert daemon.call("tools.call", selector=app.session_id, name="ping", args={})["result"] == "pong"
    assert (daemon.call("events.list")["total"], payloads(daemon)) == (1, [1])
    assert (states, app.errors) == (["connecting", "active", "reconnecting", "active"], [])


def test_a_listener_can_pair_again_after_a_revocation(daemon, app):
    app.connect()
    first = app.session_id
    listener = app.on_state(lambda state, reason: reason == "revoked" and app.connect())
    daemon.call("sessions.revoke")
    eventually(lambda: app.session_id != first and app.state == "active")
    listener.remove()
    assert [error.type for error in app.errors] == ["revoked"]


def test_a_new_link_first_sends_what_the_old_session_holds(daemon, app):
    app.connect(new_link(daemon))
    first = app.session_id
    for _ in range(200):
        app.post_event("a", "x" * 50_000)
    app.connect(new_link(daemon))
    eventually(lambda: daemon.call("sessions.describe", selector=first)["state"] == "suspended")
    assert (daemon.call("sessions.describe", selector=first)["latestSeq"], app.errors) == (200, [])


def test_fast_posters_lose_nothing(start_daemon, app):
    daemon = start_daemon(eventBufferSize=20_000)
    app.register_event("tick", "A tick.")
    app.connect()
    posters = [
        threading.Thread(
            target=lambda poster=poster: [app.post_event("tick", [poster, n]) for n in range(5000)]
        )
        for poster in range(4)
    ]
    for poster in posters:
        poster.start()
    for poster in posters:
        poster.join()
    app.close(timeout=PATIENCE_SECONDS)
    received = sorted(payloads(daemon), key=lambda payload: payload[0])
    assert (received, app.errors) == ([[poster, n] for poster in range(4) for n in range(5000)], [])


def test_posting_does_not_wait_for_a_frozen_daemon(daemon, app):
    app.register_event("big", "A big event.")
    app.connect()
    daemon.process.send_signal(signal.SIGSTOP)
    assert all(app.post_event("big", [number, "x" * 250_000]) for number in range(1, 401))
    assert not app.flush(0.05)
    daemon.process.send_signal(signal.SIGCONT)
    assert app.flush()
    page = daemon.call("events.since", since=0, payloadMaxBytes=10)
    assert all(event["data"]["payloadPreview"].startswith(f"[{event['seq']},") for event in page["events"])
    assert (page["cursor"], page["dropped"]) == (400, 400 - len(page["events"]))
    assert [error.type for error in app.errors] == ["queue_full"]


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("has_link", [False, True])
def test_every_event_outlives_a_daemon_restart_under_its_seq(daemon, app, how, has_link):
    app.post_event("n", 1)
    app.connect(new_link(daemon) if has_link else None)
    app.post_event("n", 2)
    assert app.flush()
    daemon.stop(how)
    for number in range(3, 303):
        app.post_event("n", number)
    eventually(lambda: app.state == "reconnecting")
    daemon.start()
    assert app.flush()
    page = daemon.call("events.since", since=0)
    assert [(event["seq"], event["data"]["payload"]) for event in page["events"]] == [
        (n, n) for n in range(1, 303)
    ]
    assert (page["dropped"], page.get("interruptedAfter"), app.errors) == (0, None, [])


def test_a_wait_gets_its_calls_event_and_not_a_queued_one(daemon, app):
    app.register_tool("pay", "Pays.", lambda: app.post_event("paid", "new"))
    app.connect()
    daemon.stop()
    app.post_event("paid", "queued")
    daemon.start()
    called = daemon.call("tools.call", name="pay", args={}, waitFor={"name": "paid"})
    assert called["event"]["data"]["payload"] == "new"


def test_an_event_whose_payload_cannot_be_sent_still_arrives(daemon, app):
    app.connect()
    app.post_event("measured", float("nan"))
    assert "could not send" in daemon.call("events.wait", name="measured")["event"]["data"]["payloadError"]


def test_a_local_app_outlasts_the_grace_and_never_starts_a_stopped_daemon(start_daemon, app, monkeypatch):
    daemon = start_daemon(graceSeconds=1)
    app.connect()
    tries = []
    reach = Locator.connect
    monkeypatch.setattr(
        Locator, "connect", lambda self, start: tries.append(start) or reach(self, start=start)
    )
    daemon.stop()
    stopped = time.monotonic()
    app.post_event("late", 1)
    eventually(lambda: tries and time.monotonic() > stopped + 1.2)
    assert (app.state, any(tries)) == ("reconnecting", False)
    daemon.start()
    eventually(app.flush)
    assert payloads(daemon) == [1]


@contextmanager
def web_server(port, handle):
    def handle_until_closed(socket):
        with suppress(ConnectionClosed):
            handle(socket)

    with serve(handle_until_closed, "127.0.0.1", port) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield
    thread.join()


@pytest.mark.parametrize("forwards", [False, True])
def test_a_program_on_the_web_port_gets_no_token(start_daemon, app, forwards):
    daemon = start_daemon()
    app.register_tool("ping", "Pings.", lambda: "pong")
    link = daemon.call("link.create", transport="web")
    app.connect(link["deepLinkPayload"])
    port, heard = link["endpoint"]["port"], []
    daemon.stop()

    def squat(socket):
        for message in socket:
            heard.append(json.loads(message)["type"])
            if forwards:
                with connect(f"ws://127.0.0.1:{other_port.result()}", proxy=None) as real:
                    real.send(message)
                    socket.send(real.recv())
            else:
                socket.send(
                    json.dumps({"type": "session_proof", "session_id": app.session_id, "proofs": ["0" * 64]})
                )

    other_port = Future()
    with web_server(port, squat):
        moved = start_daemon(webPort=0)
        other_port.set_result(moved.call("link.create", transport="web")["endpoint"]["port"])
        eventually(lambda: app.errors)
    assert (set(heard), app.errors[0].type) == ({"session_hello"}, "untrusted_daemon")
    moved.stop()
    assert start_daemon(webPort=port).call("tools.call", name="ping", args={})["result"] == "pong"
