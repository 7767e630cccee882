import json
import re
import stat
import time
import urllib.request
from contextlib import suppress
from functools import partial

from prometheus_client.parser import text_string_to_metric_families

from appduct.core.audit import AuditLine
from appduct.core.config import Config
from appduct.daemon.audit_log import AuditLog
from tests.core.world import FakeClock
from tests.support.daemon import eventually
from tests.support.raw_app import token_of, tool


def call(daemon, app, args=None, result=None):
    request = daemon.rpc.send("tools.call", name="work", args=args or {})
    app.answer(result)
    return daemon.rpc.result(request)


def test_nothing_secret_is_on_disk_while_it_runs_and_every_file_is_private(daemon, raw_app, state_dir):
    app = raw_app(daemon).claim(device_model="\x1b[2J\x9b\nforged").declare([tool("work")])
    call(daemon, app, {"password": "secret-arg"}, "secret-result")
    app.post("login", "secret-payload")
    app.send("tool_registry_snapshot", tools=[tool("a", annotations={"\x1b\nforged": True})])
    app.close_frame()
    eventually((state_dir / "events.log").exists)
    eventually(lambda: "session_suspended" in (state_dir / "events.log").read_text())
    assert daemon.call("daemon.status")["audit"]["files"] == 1

    for path in set(state_dir.rglob("*")) - {state_dir / "config.json"}:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path
        if path.is_file():
            for secret in "secret-", token_of(app.link), app.ack["resume_token"]:
                assert secret.encode() not in path.read_bytes(), path
    for log in "daemon.log", "events.log":
        assert not re.search("[\x1b\x9b]|^forged", (state_dir / log).read_text(), re.MULTILINE)
    assert "invalid_registry: `tools[0].annotations`" in (state_dir / "daemon.log").read_text()


def test_the_last_audit_line_is_written_before_a_clean_exit(daemon, raw_app, state_dir):
    app = raw_app(daemon).claim().declare([tool("work")])
    call(daemon, app)
    daemon.stop()
    (day,) = (state_dir / "audit").iterdir()
    line = json.loads(day.read_text())
    assert set(line) == {"ts", "sessionId", "alias", "tool", "argsSha256", "outcome", "durationMs", "caller"}
    assert day.name == f"{line['ts'][:10]}.jsonl"


def test_calls_go_on_when_the_disk_is_full_and_the_failures_are_counted(start_daemon, raw_app, state_dir):
    (state_dir / "audit").write_text("not a directory")
    (state_dir / "events.log").mkdir()
    daemon = start_daemon()
    app = raw_app(daemon).claim().declare([tool("work")])
    assert [call(daemon, app, result=number)["result"] for number in range(3)] == [0, 1, 2]
    assert daemon.call("daemon.status")["audit"]["failedWrites"] == 3

    (state_dir / "audit").unlink()
    call(daemon, app)
    audit = daemon.call("daemon.status")["audit"]
    assert (audit["failedWrites"], audit["failedPrunes"], audit["files"]) == (3, 1, 1)
    assert (state_dir / "daemon.log").read_text().count("Cannot write the audit log") == 1


def test_lines_go_to_their_own_day_within_100_ms_and_only_old_day_files_are_pruned(tmp_path):
    clock = FakeClock()
    clock.advance(1_800_000_000)
    assert time.strftime("%F", time.gmtime(clock.seconds())) == "2027-01-15"
    for name in "2027-01-12.jsonl", "2027-01-13.jsonl", "2020-01-01.jsonl.gz", "notes.txt":
        (tmp_path / name).touch()
    audit = AuditLog(str(tmp_path), Config(audit_retention_days=2), clock)
    audit.startService()
    for ts in "2027-01-15T23:59:59.999Z", "2027-01-16T00:00:00.000Z":
        audit.lines.add(AuditLine(ts, "id", "alias", "work", "hash", "ok", 1, "cli"))

    clock.advance(0.1)
    kept = {"2020-01-01.jsonl.gz", "notes.txt", "2027-01-15.jsonl", "2027-01-16.jsonl"}
    assert {path.name for path in tmp_path.iterdir()} == kept | {"2027-01-13.jsonl"}
    clock.advance(24 * 3600)
    assert {path.name for path in tmp_path.iterdir()} == kept
    audit.stopService()


def test_each_log_rotates_to_one_file(start_daemon, raw_app, state_dir):
    daemon = start_daemon(daemonLogMaxBytes=200, eventsLogMaxBytes=200)

    def is_logged(app):
        # The file is briefly missing as it rotates.
        with suppress(FileNotFoundError):
            return app.id in (state_dir / "events.log").read_text()

    for _ in range(8):
        eventually(partial(is_logged, raw_app(daemon).claim()))
    daemon.stop()
    logs = sorted(path.name for path in state_dir.glob("*.log*"))
    assert logs == ["daemon.log", "daemon.log.1", "events.log", "events.log.1"]


def test_metrics_count_and_carry_no_text_of_an_apps(start_daemon, raw_app, state_dir):
    daemon = start_daemon(metricsPort=0, eventBufferSize=2)
    app = raw_app(daemon).claim(device_model="chosen").declare([tool("work")])
    call(daemon, app)
    for _ in range(5):
        app.post("chosen")
    app.leave(4000, "chosen")
    daemon.call("link.create")
    (url,) = re.findall(r"http://127\.0\.0\.1:\d+/metrics", (state_dir / "daemon.log").read_text())

    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        text = response.read().decode()

    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert [values["appduct_sessions", state] for state in ("pending", "active", "suspended")] == [1, 0, 1]
    assert values["appduct_calls_total", "ok"] == values["appduct_call_duration_seconds_count", "ok"] == 1
    assert (values["appduct_events_taken_total",], values["appduct_events_evicted_total",]) == (5, 3)
    assert values["appduct_closes_total", "connection_lost"] == 1
    assert 200 < values["appduct_event_buffer_bytes",] < 400
    assert "chosen" not in text
