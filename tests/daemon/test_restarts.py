import json
import shutil
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from appduct.daemon.store import SessionStore
from appduct.state.directory import StateDir
from tests.core.timelines import Launch, read, words
from tests.core.world import FakeApp, FakeClock, at_once, event, restored
from tests.support.daemon import RpcError, eventually
from tests.support.limits import needs_prlimit, resource
from tests.support.raw_app import token_of, tool

CLEAN_AND_KILLED = pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
FORMAT_1 = Path(__file__).parent / "store_format_1"
FORMAT_3 = Path(__file__).parent / "store_format_3"
FORMAT_2 = Path(__file__).parent / "store_format_2"


@CLEAN_AND_KILLED
def test_sessions_come_back_on_the_same_ports_and_ended_ones_do_not(daemon, raw_app, how):
    native, web = raw_app(daemon).claim(device_model="Pixel 8"), raw_app(daemon, transport="web").claim()
    revoked = raw_app(daemon).claim()
    daemon.call("sessions.revoke", selector=revoked.id)

    daemon.restart(how).restart(how)

    listed = [
        (s["sessionId"], s["alias"], s["device"], s["suspendReason"]) for s in daemon.call("sessions.list")
    ]
    assert listed == [
        (native.id, "pixel-8", {"model": "Pixel 8"}, "daemon_restart"),
        (web.id, "device", {}, "daemon_restart"),
    ]
    assert [app.resume().ack["alias"] for app in (native, web)] == ["pixel-8", "device"]


def test_a_clean_stop_keeps_links_registries_events_and_seq(daemon, raw_app, state_dir):
    tools, events = (
        [tool("a", input_schema={"z": 1, "a": 2}), tool("b", group="g")],
        [event("e", payload_schema={})],
    )
    app, unclaimed = raw_app(daemon).claim().declare(tools, events), raw_app(daemon)
    app.post("e", "secret-payload")
    app.settle()
    before = [daemon.call(method) for method in ("tools.list", "events.list", "events.since")]

    daemon.restart()

    assert app.close_frame() == (1001, "daemon_shutdown")
    before[2]["interruptedAfter"] = 1
    assert [daemon.call(method) for method in ("tools.list", "events.list", "events.since")] == before
    readable = set(state_dir.iterdir()) - {state_dir / "daemon.lock"}
    assert not any(b"secret-payload" in path.read_bytes() for path in readable if path.is_file())
    app.resume().post("next")
    assert daemon.call("events.wait", name="next")["event"]["seq"] == 2
    assert unclaimed.claim().ack["status"] == "ok"


def test_after_a_kill_no_seq_is_used_twice_and_the_loss_is_told(daemon, raw_app):
    app = raw_app(daemon).claim().declare([tool("a")])
    daemon.restart()
    app.resume().declare([tool("a")])
    for _ in range(1500):
        app.post("old")
    app.settle()

    daemon.restart(signal.SIGKILL)

    listings = [daemon.rpc.send(method) for method in ("tools.list", "events.list")]
    daemon.call("daemon.hello")
    app.resume().declare([tool("a")], [event("new")]).post("new")
    app.settle()
    assert [daemon.rpc.result(listing)["total"] for listing in listings] == [1, 1]
    page = daemon.call("events.since", since=1400)
    (new,) = page["events"]
    assert new["seq"] > 1500
    assert page["dropped"] >= 100
    assert page["interruptedAfter"] == new["seq"] - 1


def test_a_link_claimed_after_a_clean_restart_is_not_revived_by_a_kill(daemon, raw_app):
    app = raw_app(daemon)
    daemon.restart()
    app.claim()
    daemon.call("sessions.revoke")
    daemon.restart(signal.SIGKILL)
    app.open().send("session_claim", protocol_version=2, token=token_of(app.link))
    assert app.close_frame() == (1008, "unknown_session")


def test_both_good_tokens_survive_a_kill(daemon, raw_app):
    app = raw_app(daemon).claim()
    presented = app.ack["resume_token"]
    app.resume()
    daemon.restart(signal.SIGKILL)
    assert app.resume(presented).ack["status"] == "ok"


@CLEAN_AND_KILLED
def test_a_new_call_is_held_until_the_app_is_back(daemon, raw_app, how):
    app = raw_app(daemon).claim().declare([tool("work")])
    daemon.restart(how)
    call = daemon.rpc.send("tools.call", name="work", args={}, timeoutMs=60_000)
    daemon.call("daemon.hello")
    app.resume().declare([tool("work")]).answer("done")
    assert daemon.rpc.result(call)["result"] == "done"


def test_a_stop_fails_calls_in_flight_and_takes_events_until_the_apps_close_frame(daemon, raw_app):
    app = raw_app(daemon)
    app.open = lambda open=app.open: open(max_queue=0)
    app.claim().declare([tool("work")])
    call = daemon.rpc.send("tools.call", name="work", args={})
    # The unread call stops this app's reading, so it has not seen the close frame when it posts.
    eventually(lambda: app.socket.recv_messages.paused)
    daemon.call("daemon.shutdown")
    eventually(lambda: not daemon.socket_path.exists())
    app.post("last_words")

    with pytest.raises(RpcError, match="may have run"):
        daemon.rpc.result(call)
    assert daemon.process.wait(30) == 0
    assert daemon.start().call("events.since")["events"][0]["data"]["name"] == "last_words"


@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data.replace(b"kept", b"KEPT")])
def test_damaged_retained_events_cost_only_events(daemon, raw_app, state_dir, damage):
    app = raw_app(daemon).claim().declare([tool("a")])
    app.post("kept")
    app.settle()
    daemon.stop()
    retained = state_dir / "retained-events"
    retained.write_bytes(damage(retained.read_bytes()))

    daemon.start()

    assert daemon.call("events.since") == {
        "events": [],
        "cursor": 1,
        "dropped": 1,
        "remaining": 0,
        "interruptedAfter": 1,
    }
    assert daemon.call("tools.list")["total"] == 1
    assert not retained.exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 2000,
        lambda data: data[:5000],
        lambda data: b"",
        lambda data: data.replace(b'"alias"', b"???????"),
    ],
)
def test_a_damaged_store_is_set_aside(daemon, raw_app, state_dir, damage):
    raw_app(daemon).claim()
    daemon.stop()
    damaged = damage((state_dir / "sessions.db").read_bytes())
    (state_dir / "sessions.db").write_bytes(damaged)

    assert daemon.start().call("sessions.list") == []

    assert [path.read_bytes() for path in state_dir.glob("sessions.db.damaged-*")] == [damaged]
    assert "damaged" in (state_dir / "daemon.log").read_text()
    app = raw_app(daemon).claim()
    daemon.restart(signal.SIGKILL)
    assert app.resume().ack["status"] == "ok"


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [
        ('"alias":"b"', '"alias":"a"'),
        ('"id":"', '"id":"x'),
        ('"ceiling":', '"ceiling":' + "9" * 19),
        ('"latest":', '"latest":-'),
        ('"claimedAt":', '"claimedAt":' + "9" * 9),
        ('"tokenHashes":["', '"tokenHashes":["é'),
    ],
)
def test_a_store_with_a_record_that_no_daemon_writes_is_set_aside(tmp_path, sound, damaged):
    world, _, restarts = restored(tmp_path, 1_800_000_000)
    for alias in "ab":
        world.app(alias=alias).post("tick")
    restarts.stopService()
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as database, database:
        database.execute("UPDATE records SET record = CAST(replace(record, ?, ?) AS BLOB)", (sound, damaged))

    world, store, _ = restored(tmp_path, 1_800_000_010)

    with closing(store):
        assert world.call("sessions.list") == []
        assert list(tmp_path.glob("sessions.db.damaged-*"))


@pytest.mark.parametrize("links", ["[1]", "[" * 100_000 + "]" * 100_000], ids=["a number", "too deep"])
def test_a_damaged_store_of_format_1_is_set_aside(tmp_path, links):
    shutil.copy(FORMAT_1 / "sessions.db", tmp_path)
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as database, database:
        database.execute("UPDATE records SET record = ? WHERE key = ''", [f'{{"links":{links}}}'.encode()])

    restored(tmp_path, 1_800_000_010)[1].close()

    assert list(tmp_path.glob("sessions.db.damaged-*"))


@pytest.mark.skipif(not resource, reason="limits descriptors")
def test_the_store_is_synced_when_no_descriptor_is_free(tmp_path):
    world, store, _ = restored(tmp_path, 1_800_000_000)
    app, limits = world.app(), resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        store.forget_session(app.id)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        store.close()
    assert store.status().failed_writes == 0


@pytest.mark.parametrize("damage", [b"\xff" * 16, (2**52).to_bytes(8) * 2])
def test_a_damaged_reserve_costs_no_session(tmp_path, damage):
    world, _, restarts = restored(tmp_path, 1_800_000_000)
    world.app(alias="a")
    restarts.stopService()
    (tmp_path / "seq-reserve").write_bytes(damage)

    world, store, _ = restored(tmp_path, 1_800_000_010)

    with closing(store):
        world.app(alias="b").post("tick")
        assert [session["latestSeq"] for session in world.call("sessions.list")] == [0, 1]


@needs_prlimit
def test_a_failed_write_ends_no_session_and_is_made_good(daemon, raw_app):
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, unlimited[1]))
    app = raw_app(daemon).claim().declare([tool("a")])
    assert daemon.call("daemon.status")["store"]["failedWrites"] >= 1

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    eventually(lambda: app.id.encode() in (daemon.state_dir / "sessions.db-wal").read_bytes())
    daemon.call("daemon.hello")

    daemon.restart(signal.SIGKILL)
    assert app.resume().ack["status"] == "ok"


@pytest.mark.parametrize("clean", [True, False])
@pytest.mark.parametrize(("downtime", "left"), [(200, 2), (590, 1), (640, 0)])
def test_grace_runs_on_while_the_daemon_is_down(tmp_path, clean, downtime, left):
    world, store, restarts = restored(tmp_path, 1_800_000_000)
    _, leaver = world.app(), world.app()
    world.clock.pump([10] * 500)
    leaver.leave()
    world.clock.pump([10] * 30)
    restarts.stopService() if clean else store.close()

    later, store, _ = restored(tmp_path, world.clock.seconds() + downtime)

    assert len(later.call("sessions.list")) == left
    store.close()


def test_format_1_opens_whole(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    sample = json.loads((FORMAT_1 / "expected.json").read_bytes())
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)

    world, store, _ = restored(tmp_path, sample["stoppedAt"] + 1)

    for entry in sample["answers"]["sessions.list"]:
        entry["run"] = 1
    assert {method: world.call(method) for method in sample["answers"]} == sample["answers"]
    assert FakeApp(world, sample["claimed"]).resume(sample["resumeToken"]).ack["status"] == "ok"
    assert FakeApp(world, sample["unclaimed"]).claim().ack["alias"] == "rack-2"
    store.close()


def test_format_1_is_migrated_once_and_its_apps_can_still_reach_the_address_that_is_advertised(tmp_path):
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    sample = json.loads((FORMAT_1 / "expected.json").read_bytes())
    SessionStore(StateDir(tmp_path), FakeClock(), "192.168.1.5", at_once).close()
    with closing(sqlite3.connect(tmp_path / "sessions.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (3,)

    world, store, _ = restored(tmp_path, sample["stoppedAt"] + 1)

    (session,) = world.sessions.by_id.values()
    assert session.identity.origin.address == "192.168.1.5"
    upgraded = FakeApp(world, sample["claimed"]).resume(sample["resumeToken"], run="r1")
    upgraded.batch(1, "next")
    assert [event["seq"] for event in world.call("events.since")["events"]] == [1, 2, 3]
    store.close()


def test_format_2_opens_whole(tmp_path):
    shutil.copytree(FORMAT_2, tmp_path, dirs_exist_ok=True)
    sample = json.loads((FORMAT_2 / "expected.json").read_bytes())

    world, store, _ = restored(tmp_path, sample["stoppedAt"] + 1)

    assert {method: world.call(method) for method in sample["answers"]} == sample["answers"]
    resumed = FakeApp(world, sample["claimed"]).resume(sample["resumeToken"], run="r2", continued=True)
    assert resumed.ack["events_received"] == 2
    assert "run2" in words(read(world))
    FakeApp(world, sample["paired"]).resume(sample["pairedToken"], run="g2")
    assert world.call("sessions.describe", selector="iphone-16")["latestSeq"] == 2
    assert FakeApp(world, sample["unclaimed"]).claim().ack["alias"] == "rack-2"
    store.close()


def test_format_3_opens_whole(tmp_path):
    shutil.copytree(FORMAT_3, tmp_path, dirs_exist_ok=True)
    sample = json.loads((FORMAT_3 / "expected.json").read_bytes())

    world, store, _ = restored(tmp_path, sample["stoppedAt"] + 1)

    assert {method: world.call(method) for method in sample["answers"]} == sample["answers"]
    reloaded = Launch(world, "r3", "shop", {"instance": "tab"}).post("three")
    assert reloaded.app.id == sample["answers"]["sessions.list"][0]["sessionId"]
    assert words(read(world, cursor=sample["cursor"])) == "interrupted run3 three"
    FakeApp(world, sample["paired"]).resume(sample["pairedToken"], run="g2")
    assert world.call("sessions.describe", selector="iphone-16")["latestSeq"] == 2
    assert FakeApp(world, sample["unclaimed"]).claim().ack["alias"] == "rack"
    store.close()
