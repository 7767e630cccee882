import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from appduct.state.directory import write_private
from tests.support.daemon import BIN, LOOPBACK_CONFIG, Daemon, Rpc, eventually, stop_any_daemon, write_config

RUN = [BIN / "appduct", "daemon", "run"]
TWISTD = [BIN / "twistd", "-n", "--pidfile=", "appduct"]
LIST = [BIN / "appduct", "sessions", "ls"]


def run(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, cwd="/")


def hello(path):
    with closing(Rpc(path)) as rpc:
        return rpc.call("daemon.hello")


def assert_refused(*causes):
    for command in TWISTD, RUN, LIST:
        done = run(command)
        assert done.returncode != 0
        assert all(cause in done.stderr for cause in causes), done.stderr
        assert "Traceback" not in done.stdout + done.stderr


def test_ten_commands_at_once_start_one_daemon(state_dir):
    commands = [subprocess.Popen([*LIST, "--json"], stdout=subprocess.PIPE) for _ in range(10)]
    assert [json.loads(command.communicate()[0]) for command in commands] == [{"ok": True, "data": []}] * 10
    stop_any_daemon(state_dir)
    assert (state_dir / "events.log").read_text().count("daemon_started") == 1


def test_a_missing_state_directory_is_made_private(state_dir):
    fresh = state_dir / "a" / "b"
    done = run([BIN / "appduct", "keygen", "--state-dir", fresh])
    assert done.returncode == 0, done.stderr
    assert (fresh.stat().st_mode & 0o777, (fresh / "key.pem").stat().st_mode & 0o777) == (0o700, 0o600)


def test_a_daemon_started_for_a_directory_that_has_since_been_deleted_gives_up(state_dir):
    done = run([sys.executable, "-m", "appduct.daemon", state_dir / "gone"])
    assert (done.returncode, "is gone" in done.stderr, (state_dir / "gone").exists()) == (1, True, False)


def test_after_a_kill_any_command_starts_a_new_daemon_whatever_the_pid_file_says(daemon, state_dir):
    daemon.kill()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as bystander:
        (state_dir / "daemon.pid").write_text(str(bystander.pid))
        assert run(LIST).returncode == 0
        assert int((state_dir / "daemon.pid").read_text()) == hello(daemon.socket_path)["pid"]
        assert run([BIN / "appduct", "daemon", "stop"]).returncode == 0
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


def test_a_daemon_whose_directory_is_deleted_exits_and_leaves_its_successor_alone(daemon, state_dir):
    # The daemon may be making its first log as the directory is emptied.
    eventually(lambda: shutil.rmtree(state_dir, ignore_errors=True) or not state_dir.exists())
    state_dir.mkdir(mode=0o700)
    write_config(state_dir)
    assert run(LIST).returncode == 0
    assert daemon.process.wait(60) == 1
    assert hello(daemon.socket_path)["onDemand"]


def test_a_restart_finds_the_daemon_after_its_socket_path_changed(daemon, state_dir):
    write_config(state_dir, socketPath="moved.sock")
    try:
        assert run([BIN / "appduct", "daemon", "restart"]).returncode == 0
        assert hello(state_dir / "moved.sock")["pid"] != daemon.process.pid
    finally:
        write_config(state_dir)
        stopped = run([BIN / "appduct", "daemon", "stop"])
    assert (stopped.returncode, list(state_dir.glob("*.sock"))) == (0, [])


def test_a_second_signal_does_not_disturb_a_stop(state_dir, raw_app):
    with closing(Daemon(state_dir, RUN)) as daemon:
        app = raw_app(daemon.start()).claim()
        app.socket.protocol.send_frame = lambda frame: None
        daemon.process.send_signal(signal.SIGINT)
        eventually(lambda: not daemon.socket_path.exists())
        daemon.stop(signal.SIGINT)
        assert daemon.process.returncode == 0
    assert "Traceback" not in (state_dir / "daemon.log").read_text()


@pytest.mark.parametrize("command", [TWISTD, RUN])
def test_a_service_takes_over_from_a_clients_daemon_but_not_from_another_service(state_dir, command):
    run(LIST)
    with closing(Rpc(state_dir / "daemon.sock")) as rpc:
        link = rpc.call("link.create")
    with closing(Daemon(state_dir, command)) as service:
        assert service.start().call("sessions.revoke", selector=link["sessionId"]) == {"ok": True}
        second = run(command)
        assert second.returncode != 0
        assert f"pid {service.process.pid}" in second.stderr
        assert service.call("sessions.list") == []


def test_a_taken_port_is_named_and_costs_no_retained_event(daemon, raw_app, state_dir):
    app = raw_app(daemon).claim()
    app.post("kept")
    app.settle()
    daemon.stop()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        write_config(state_dir, wssPort=taken.getsockname()[1])
        assert_refused(str(taken.getsockname()[1]), "wssPort")
    assert len(daemon.start().call("events.since")["events"]) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"wssPort": 0, "policy": {"defualt": "deny"}}', "defualt"),
        ('{"wssPort": 0,\n// no comments\n}', "line 2"),
        ('{"policy": {"default": "deny"}, "policy": {}}', '"policy" is there twice'),
    ],
)
def test_a_bad_config_is_named(state_dir, text, cause):
    (state_dir / "config.json").write_text(text)
    assert_refused("config.json", cause)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it_is_read(state_dir, encoding):
    text = json.dumps(LOOPBACK_CONFIG | {"auditRetentionDays": 7}, indent=2)
    (state_dir / "config.json").write_text(text, encoding=encoding, newline="\r\n")
    assert run(LIST).returncode == 0
    with closing(Rpc(state_dir / "daemon.sock")) as rpc:
        assert rpc.call("daemon.status")["audit"]["retentionDays"] == 7


def test_a_key_that_is_open_or_cannot_be_pinned_is_refused(state_dir):
    pem = ed25519.Ed25519PrivateKey.generate().private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_private(str(state_dir / "key.pem"), pem)
    assert_refused("key.pem", "P-256")
    (state_dir / "key.pem").chmod(0o640)
    assert_refused("key.pem", "chmod 600")


def test_a_state_directory_that_others_can_write_is_refused(state_dir):
    state_dir.chmod(0o770)
    assert_refused("chmod 700")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a directory away")
def test_another_users_state_directory_is_refused(state_dir):
    os.chown(state_dir, 12345, -1)
    assert_refused("another user")


def test_a_long_state_directory_names_the_limit_and_works_with_a_socket_path(state_dir, monkeypatch):
    long = state_dir / ("d" * 130)
    long.mkdir(mode=0o700)
    write_config(long)
    monkeypatch.setenv("APPDUCT_STATE_DIR", str(long))
    assert_refused("socket path limit")
    write_config(long, socketPath=str(state_dir / "daemon.sock"))
    assert run(LIST).returncode == 0


def test_a_socket_path_that_is_in_use_or_is_a_file_is_left_alone(daemon, state_dir):
    other = state_dir / "other"
    other.mkdir(mode=0o700)
    for path, cause in (daemon.socket_path, "listening there"), (state_dir / "key.pem", "not a socket"):
        write_config(other, socketPath=str(path))
        assert cause in run([*RUN, "--state-dir", other]).stderr
    assert hello(daemon.socket_path)["pid"] == daemon.process.pid
    assert (state_dir / "key.pem").is_file()


def test_a_store_from_a_newer_version_is_refused_and_untouched(state_dir):
    with closing(sqlite3.connect(state_dir / "sessions.db")) as database:
        database.execute("PRAGMA user_version = 4")
    before = (state_dir / "sessions.db").read_bytes()
    assert_refused("format 4")
    assert (state_dir / "sessions.db").read_bytes() == before


def test_twistd_can_fork_into_the_background_and_take_a_port(state_dir):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
        command = [
            BIN / "twistd",
            "--pidfile",
            state_dir / "t.pid",
            "--logfile",
            state_dir / "t.log",
            "appduct",
        ]
        command += ["--port", str(port)]
        assert str(port) in run(command).stderr
    assert run(command).returncode == 0
    with closing(Rpc(state_dir / "daemon.sock")) as rpc:
        status = rpc.call("daemon.status")
    assert status["wssPort"] == port
    os.kill(status["pid"], signal.SIGTERM)
    eventually(lambda: not (state_dir / "t.pid").exists())


def test_the_daemon_imports_nothing_once_it_is_up(state_dir, raw_app, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = state_dir / "imports"
    with imports.open("w") as file, closing(Daemon(state_dir, RUN, stderr=file)) as daemon:
        daemon.start()
        at_start = imports.read_text()
        app = raw_app(daemon).claim(device_model="é" * 200).declare([{"name": "a", "description": "b"}])
        call = daemon.rpc.send("tools.call", name="a", args={}, waitFor={"name": "*"})
        app.answer(1)
        app.post("x")
        daemon.rpc.result(call)
        daemon.call("link.create", addressOverride="127.0.0.2")
        daemon.stop()
        assert daemon.process.returncode == 0
    later = [
        line for line in imports.read_text().removeprefix(at_start).splitlines() if "import time" in line
    ]
    assert "appduct.daemon.service" in at_start
    assert [line for line in later if "encodings." not in line] == []
