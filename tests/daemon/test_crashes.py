"""No seq is used twice, and no loss goes untold, however the daemon ends."""

import os
import signal

import pytest

from tests.control.launches import launch as launch
from tests.core.world import START, FakeApp, restored
from tests.support.daemon import Daemon, RpcError
from tests.support.limits import needs_prlimit, resource
from tests.support.raw_app import tool


def post(app, first, count):
    app.send("event_batch", first=first, events=[{"name": f"e{first + n}", "ts": 1} for n in range(count)])
    return app.settle()


def names(page):
    return [(event["seq"], event["data"]["name"]) for event in page["events"]]


def test_a_replay_brings_events_back_under_the_same_seq_and_moves_no_cursor(daemon, raw_app):
    app = post(raw_app(daemon).claim(run="r1"), 1, 2)
    app.resume(run="r2").declare([tool("work")])
    post(app, 1, 5)
    call = daemon.rpc.send("tools.call", name="work", args={})
    app.answer(None)
    daemon.rpc.result(call)

    daemon.restart(signal.SIGKILL)

    assert daemon.call("events.since", since=4) == {"events": [], "cursor": 4, "dropped": 0, "remaining": 0}
    wait = daemon.rpc.send("events.wait", name="*")
    assert app.resume(run="r2", posted=6, continued=True).ack["events_received"] == 0
    post(app, 1, 1)
    assert daemon.call("events.since", since=4) == {"events": [], "cursor": 4, "dropped": 0, "remaining": 0}
    post(app, 2, 5)
    assert names(daemon.call("events.since", since=4)) == [(5, "e3"), (6, "e4"), (7, "e5"), (8, "e6")]
    assert daemon.rpc.result(wait)["event"]["seq"] == 8
    assert daemon.call("events.since")["dropped"] == 2
    with pytest.raises(RpcError, match="another session"):
        daemon.call("events.since", since=9)


@pytest.mark.parametrize("then", [signal.SIGTERM, signal.SIGKILL])
def test_after_a_crash_a_new_run_starts_above_every_cursor(daemon, raw_app, then):
    app = post(raw_app(daemon).claim(run="r1"), 1, 1500)
    daemon.restart(signal.SIGKILL).restart(then)
    post(app.resume(run="r2"), 1, 1)
    page = daemon.call("events.since", since=1500)
    assert page["interruptedAfter"] == page["relaunchedAfter"] == page["events"][0]["seq"] - 1 >= 1500


def test_events_of_an_app_that_had_exited_are_told_as_dropped(daemon, raw_app):
    post(raw_app(daemon).claim(run="r1"), 1, 3).leave(1000, "app_closed")
    daemon.restart(signal.SIGKILL)
    assert daemon.call("events.since") == {"events": [], "cursor": 3, "dropped": 3, "remaining": 0}
    assert daemon.call("sessions.describe")["suspendReason"] == "app_closed"


def test_a_clean_stop_keeps_gaps_marks_and_payload_errors(daemon, raw_app):
    app = post(post(raw_app(daemon).claim(run="r1"), 1, 2), 7, 2).resume(run="r2")
    app.send("event_batch", first=1, events=[{"name": "a", "ts": 1, "payload_error": "NaN."}])
    app.settle()
    before = daemon.call("events.since")
    assert daemon.restart().call("events.since") == before
    assert app.resume(run="r2", posted=1, continued=True).ack["events_received"] == 1


@pytest.mark.parametrize("file", ["sessions.db", "sessions.db-wal"])
def test_a_truncated_store_reuses_no_seq_and_says_so(daemon, raw_app, state_dir, file):
    app = raw_app(daemon, alias="shop").claim(run="r1")
    daemon.restart()
    post(app.resume(run="r1", continued=True), 5000, 1)
    daemon.kill()
    os.truncate(state_dir / "sessions.db-wal", 0)
    os.truncate(state_dir / file, 100)

    post(raw_app(daemon.start(), alias="shop").claim(run="r2"), 1, 1)

    assert daemon.call("events.since", since=5000)["events"][0]["seq"] > 5000
    assert "lacks its latest writes" in (state_dir / "daemon.log").read_text()


def test_a_power_cut_reuses_no_seq(tmp_path):
    world, store, _ = restored(tmp_path, START)
    app = world.app()
    app.post("first")
    on_disk = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for _ in range(2500):
        app.post("lost")
    store.close()
    for path, data in on_disk.items():
        path.write_bytes(data)

    later, store, _ = restored(tmp_path, START + 60, booted_at=START + 30)

    FakeApp(later, app.link).resume(app.ack["resume_token"]).post("next")
    assert later.call("events.since", since=2501)["events"][0]["data"]["name"] == "next"
    store.close()


@needs_prlimit
def test_a_clean_stop_on_a_full_disk_says_what_it_did_not_save(state_dir, raw_app, request):
    daemon = Daemon(state_dir)
    request.addfinalizer(daemon.close)
    app = raw_app(daemon.start(), alias="shop").claim().settle()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (16, resource.RLIM_INFINITY))
    for _ in range(1200):
        app.post("unsaved")
    app.settle()

    daemon.call("daemon.shutdown")

    told = daemon.rpc.notification()["hint"]
    assert "sessions could not be saved" in told and "retained events could not be saved" in told
    assert daemon.process.wait(30) == os.EX_IOERR
    daemon.start()
    app.resume().post("next")
    assert daemon.call("events.wait", name="next", since=1200)["event"]["seq"] > 1200


@needs_prlimit
def test_no_seq_is_used_twice_when_not_one_byte_could_be_written(daemon, launch):
    launch(daemon).post_all("first").exit()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    launch(daemon).post_all(*["unsaved"] * 3000)
    since, cursor = daemon.call("events.since")["cursor"], daemon.call("timeline.read")["cursor"]

    daemon.restart(signal.SIGKILL)
    launch(daemon).post_all(*["new"] * 3100)

    assert len(daemon.call("events.since", since=since)["events"]) == 3100
    read = daemon.call("timeline.read", cursor=cursor, name="new")
    assert sum(entry["kind"] == "event" for entry in read["entries"]) == 3100
    assert not list(daemon.state_dir.glob("seq-reserve.*"))


def test_a_programs_session_says_whose_process_it_is(daemon, launch):
    pwd = pytest.importorskip("pwd")
    launch(daemon)
    assert daemon.call("sessions.describe")["user"] == pwd.getpwuid(os.getuid()).pw_name
