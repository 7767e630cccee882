import json
import os
import signal
import socket
import stat
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.running import APPDUCT, Background, appduct
from tests.support.daemon import Daemon, eventually, write_config


def daemon_data(verb):
    return appduct("daemon", verb, "--json").data["daemon"]


@pytest.mark.parametrize("verb", ["status", "stop"])
def test_status_and_stop_start_no_daemon(state_dir, verb):
    outcome = appduct("daemon", verb, "--json")
    assert (outcome.code, outcome.error["type"]) == (70, "connection_error")
    assert os.listdir(state_dir) == ["config.json"]


def test_start_restart_and_stop(state_dir):
    started = daemon_data("start")
    assert set(started) == {"pid", "wss_port", "started_at"}
    assert daemon_data("start") == started
    assert daemon_data("restart")["pid"] != started["pid"]
    assert daemon_data("stop") == {"ok": True, "method": "rpc"}
    assert appduct("daemon", "status").code == 70
    assert daemon_data("restart")["wss_port"]


def test_restart_with_a_broken_config_leaves_the_daemon_running(state_dir):
    pid = daemon_data("start")["pid"]
    write_config(state_dir, polcy={})
    code, _, err = appduct("daemon", "restart")
    assert code == 65 and "polcy" in err
    assert daemon_data("status")["pid"] == pid


def test_status_has_snake_case_keys_but_leaves_tool_names_alone(start_daemon, raw_app):
    daemon = start_daemon(policy={"tools": {"*/wipeAll": "deny"}})
    raw_app(daemon).claim()
    status, expected = appduct("daemon", "status", "--json").data, daemon.call("daemon.status")
    assert status["daemon"] == {
        "version": expected["version"],
        "pid": daemon.process.pid,
        "started_at": expected["startedAt"],
        "wss_port": expected["wssPort"],
        "web_port": expected["webPort"],
        "pinned_keys": expected["pinnedKeys"],
        "session_count": 1,
        "pending_links": 0,
    }
    assert status["policy"]["tools"] == {"*/wipeAll": "deny"}
    assert set(status["audit"]) == {
        "path",
        "failed_writes",
        "failed_prunes",
        "retention_days",
        "files",
        "bytes",
    }
    assert expected["pinnedKeys"][0] in appduct("daemon", "status").out


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_run_serves_in_this_process_and_exits_0(state_dir, how):
    daemon = Daemon(state_dir, [*APPDUCT, "daemon", "run"])
    try:
        daemon.start().stop(how)
        assert daemon.process.returncode == 0
    finally:
        daemon.close()


@pytest.mark.parametrize("verb", ["run", "start"])
def test_a_taken_port_is_named(state_dir, verb):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        write_config(state_dir, wssPort=port)
        code, _, err = appduct("daemon", verb)
    assert code and str(port) in err and "wssPort" in err and "Traceback" not in err


def test_ten_commands_at_once_share_one_daemon(state_dir):
    with ThreadPoolExecutor(10) as pool:
        assert len({found["pid"] for found in pool.map(daemon_data, ["start"] * 10)}) == 1


def test_keygen_makes_the_daemons_key_and_overwrites_only_by_force(state_dir):
    key = state_dir / "key.pem"
    first = appduct("keygen", "--json").data
    assert first["path"] == str(key) and stat.S_IMODE(key.stat().st_mode) == 0o600
    refused = appduct("keygen")
    assert refused.code == 64 and "--force" in refused.err
    daemon_data("start")
    assert daemon_data("status")["pinned_keys"] == [first["pin"]]
    assert appduct("keygen", "--force", "--json").data["pin"] != first["pin"]


def test_keygen_follows_key_path_or_out(state_dir, tmp_path):
    write_config(state_dir, keyPath="team.pem")
    assert appduct("keygen", "--json").data["path"] == str(state_dir / "team.pem")
    assert appduct("keygen", "--out", "k.pem", "--json", cwd=tmp_path).data["path"] == str(tmp_path / "k.pem")
    code, _, err = appduct("keygen", "--out", tmp_path / "missing" / "k.pem")
    assert code == 65 and "No such file" in err


def test_keygen_writes_no_key_for_a_daemon_that_is_someone_elses(daemon, tmp_path):
    env = os.environ | {"APPDUCT_SOCKET": str(daemon.socket_path)}
    refused = appduct("keygen", "--force", "--state-dir", tmp_path / "mine", env=env)
    assert (refused.code, "APPDUCT_SOCKET" in refused.err, list(tmp_path.iterdir())) == (64, True, [])
    assert appduct("keygen", "--force", "--json", env=env).data["path"] == str(daemon.state_dir / "key.pem")


def test_a_group_is_its_number_in_quotes_too(start_daemon):
    number = 61001 if os.geteuid() == 0 else os.getegid()
    assert start_daemon(socketGroup=str(number)).socket_path.stat().st_gid == number
    assert appduct("config", "check").code == 0


@pytest.mark.parametrize(
    "config",
    [
        {"socketGroup": "no-such-group"},
        {"socketPath": "missing/daemon.sock"},
        {"keyPath": "missing/key.pem"},
        {"wssHost": "192.0.2.77"},
    ],
    ids=lambda config: next(iter(config)),
)
def test_config_check_refuses_what_a_start_would(state_dir, config):
    write_config(state_dir, **config)
    checked = appduct("config", "check")
    assert checked.code == 65 and f"`{next(iter(config))}`" in checked.err


def test_demo_runs_real_commands_and_leaves_nothing(state_dir):
    scratch = state_dir / "tmp"
    scratch.mkdir()
    env = os.environ | {"TMPDIR": str(scratch), "APPDUCT_SOCKET": str(state_dir / "none.sock")}
    code, out, err = appduct("demo", env=env)
    assert (code, err) == (0, "")
    assert "$ appduct events ls" in out and "checkout_completed { orderId: string }" in out
    assert "order-1001" in out and "cursor: 2, dropped: 0, remaining: 0" in out
    assert sorted(path.name for path in state_dir.rglob("*")) == ["config.json", "tmp"]


def test_a_demo_that_is_ended_early_cleans_up(state_dir):
    scratch = state_dir / "tmp"
    scratch.mkdir()
    with Background("demo", env=os.environ | {"TMPDIR": str(scratch)}) as demo:
        eventually(lambda: demo.out)
        assert demo.finish(signal.SIGTERM).code == 130
    assert not list(scratch.iterdir())


def test_demo_stay_joins_the_users_daemon_and_leaves_no_session(daemon):
    with Background("demo", "--stay", "--json") as shop:
        alias = json.loads(eventually(lambda: shop.out))["data"]["alias"]
        bought = appduct("tools", "call", alias, "checkout", "--wait-for", "checkout_*", "--json").data
        assert bought["event"]["payload"] == {"orderId": "order-1001"}
        assert shop.finish(signal.SIGINT).code == 0
    assert daemon.call("sessions.list") == []


def test_demo_stay_ends_when_it_is_revoked(daemon):
    with Background("demo", "--stay") as shop:
        eventually(lambda: shop.out)
        daemon.call("sessions.revoke")
        assert shop.finish().code == 71


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit to fill another process's disk")
def test_a_stop_that_could_not_save_everything_says_so_and_fails(daemon, raw_app):
    import resource

    app = raw_app(daemon).claim().settle()
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (16, resource.RLIM_INFINITY))
    app.post("unsaved")
    app.settle()
    code, _, err = appduct("daemon", "stop")
    assert code == 1 and "The daemon has stopped." in err and "could not be saved" in err
