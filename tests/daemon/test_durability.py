"""What waits for the disk, and what does not."""

import shutil
import signal
import sys

import pytest

from tests.support.daemon import Daemon, eventually
from tests.support.limits import needs_prlimit, resource
from tests.support.raw_app import token_of, tool

# Each sync is noted in a file, and lasts for as long as another file is there.
SLOW_DISK = """
import os, time
def fsync(descriptor, real=os.fsync):
    with open("syncs", "a") as syncs:
        syncs.write(".")
    while os.path.exists("stalled"):
        time.sleep(0.01)
    real(descriptor)
os.fsync = fsync
from appduct.cli import main
main(["daemon", "run"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="macOS syncs by another call")
def test_acks_wait_for_one_shared_sync_and_calls_wait_for_none(state_dir, raw_app, request):
    daemon = Daemon(state_dir, [sys.executable, "-c", SLOW_DISK])
    request.addfinalizer(daemon.close)
    working = raw_app(daemon.start()).claim().declare([tool("work")])
    (state_dir / "stalled").touch()
    (state_dir / "syncs").write_text("")
    claiming = [raw_app(daemon).open() for _ in range(20)]
    for app in claiming:
        app.send("session_claim", protocol_version=2, token=token_of(app.link))
    eventually(lambda: len(daemon.call("sessions.list")) == 21)

    working.post("tick")
    call = daemon.rpc.send("tools.call", selector=working.id, name="work", args={})
    working.answer("done")
    assert daemon.rpc.result(call)["result"] == "done"
    with pytest.raises(TimeoutError):
        claiming[0].socket.recv(0.1)

    (state_dir / "stalled").unlink()
    assert all(app.receive()["status"] == "ok" for app in claiming)
    assert (state_dir / "syncs").read_text() == ".."


def test_the_log_is_moved_into_the_database_as_it_grows_and_nothing_is_lost(daemon, raw_app, state_dir):
    app = raw_app(daemon).claim(run="r1").declare([tool("work")])
    for number in range(1, 1600):
        app.send("event_batch", first=number, events=[{"name": "a", "ts": 1}])
        call = daemon.rpc.send("tools.call", name="work", args={})
        app.send("tool_result", id=app.receive()["id"], result=None, after=number)
        daemon.rpc.result(call)
    app.resume(run="r1", posted=1599, continued=True)
    assert (state_dir / "sessions.db-wal").stat().st_size < 5_000_000
    daemon.restart(signal.SIGKILL)
    assert app.resume(run="r1", posted=1599, continued=True).ack["events_received"] == 0
    assert "lacks" not in (state_dir / "daemon.log").read_text()


@needs_prlimit
def test_health_tries_the_disk_and_recovers_with_it(daemon):
    unlimited = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
    assert [problem.split()[1] for problem in daemon.call("daemon.health")["problems"]] == ["store", "audit"]
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, unlimited)
    assert daemon.call("daemon.health") == {"problems": []}


def test_the_session_of_an_app_that_a_restored_backup_refuses_does_not_linger(
    daemon, raw_app, state_dir, tmp_path
):
    app = raw_app(daemon).claim()
    daemon.stop()
    shutil.copytree(state_dir, tmp_path, dirs_exist_ok=True)
    daemon.start()
    app.resume().declare()
    daemon.stop()
    shutil.copytree(tmp_path, state_dir, dirs_exist_ok=True)
    daemon.start()

    app.open().send("session_resume", protocol_version=2, resume_token=app.ack["resume_token"])

    assert app.close_frame() == (1008, "invalid_resume_token")
    eventually(lambda: daemon.call("sessions.list") == [])
