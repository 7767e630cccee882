"""What only a daemon on Windows has: its files' access lists, its lock, its ports and its console."""

import asyncio
import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing

import pytest
import win32security as security

import appduct.client
from appduct import system
from appduct.control.locator import Locator
from appduct.control.messages import NoDaemon
from appduct.daemon.logs import _RotatingFile
from appduct.daemon.process import load_config
from appduct.protocol.contract import DAEMON_HELLO
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, write_private
from appduct.state.keys import load_or_make_key
from appduct.system.loopback import Endpoint
from tests.control.launches import launch as launch
from tests.support.daemon import BIN, PATIENCE_SECONDS, Daemon, Rpc, eventually, stop_any_daemon, write_config
from tests.support.raw_app import tool

EVERYONE, SYSTEM = "S-1-1-0", "S-1-5-18"


def users_of(path):
    found = security.GetNamedSecurityInfo(
        str(path), security.SE_FILE_OBJECT, security.DACL_SECURITY_INFORMATION
    )
    entries = found.GetSecurityDescriptorDacl()
    sids = (entries.GetAce(index)[2] for index in range(entries.GetAceCount()))
    return {security.ConvertSidToStringSid(sid) for sid in sids} - {SYSTEM}


def own_sid():
    return security.ConvertSidToStringSid(security.LookupAccountName(None, getpass.getuser())[0])


def let_everyone(rights, path):
    text = f"D:P(A;;FA;;;{own_sid()})(A;;{rights};;;WD)"
    descriptor = security.ConvertStringSecurityDescriptorToSecurityDescriptor(text, 1)
    security.SetFileSecurity(str(path), security.DACL_SECURITY_INFORMATION, descriptor)
    assert EVERYONE in users_of(path)


@pytest.fixture
def odd_dir(tmp_path):
    path = tmp_path / "Żółć's 状态 [1] & co"
    StateDir(path).create()
    write_config(path)
    yield path
    stop_any_daemon(path)


def test_a_client_starts_a_daemon_that_outlives_it_in_a_directory_of_any_name(odd_dir, raw_app):
    script = "import sys, appduct.client; print(appduct.client.sessions(state_dir=sys.argv[1]))"
    # This also shows that the daemon holds none of its starter's pipes.
    started = subprocess.run(
        [sys.executable, "-c", script, odd_dir], capture_output=True, timeout=PATIENCE_SECONDS
    )
    assert (started.stdout.strip(), started.stderr) == (b"[]", b"")

    with closing(Rpc(odd_dir / "daemon.sock")) as rpc:
        pid = rpc.call("daemon.hello")["pid"]
        app = raw_app(rpc).claim().declare([tool("work")])
    app.post("ready", "ż\r\n\x1a")
    with appduct.client.connect(state_dir=odd_dir) as client:
        assert client.wait_for_event("ready", since=0).payload == "ż\r\n\x1a"

    async def call():
        async with appduct.client.connect_async(state_dir=odd_dir) as client:
            return (await asyncio.gather(client.call("work"), asyncio.to_thread(app.answer, 7)))[0]

    assert asyncio.run(call()) == 7
    assert os.getpid() not in ancestors(pid)
    eventually(lambda: list(odd_dir.glob("audit/*.jsonl")))
    # Wine passes no list on to the files that SQLite makes, so these are the ones that we make.
    for path in {odd_dir, *odd_dir.rglob("*")} - {odd_dir / "config.json", odd_dir / "sessions.db-wal"}:
        assert users_of(path) == {own_sid()}, path

    for name in "daemon.sock", "daemon.lock":
        with pytest.raises(PermissionError):
            (odd_dir / name).unlink()

    assert Locator(odd_dir).stop_daemon() == ""
    eventually(lambda: not system.is_running(pid))
    assert (odd_dir / "retained-events").exists() and not (odd_dir / "daemon.sock").exists()
    assert b"\r" not in next(odd_dir.glob("audit/*.jsonl")).read_bytes()
    shutil.rmtree(odd_dir)


def ancestors(pid):
    parents = system.parent_pids()
    while pid := parents.pop(pid, None):
        yield pid


def test_a_daemon_that_cannot_start_is_reported_in_any_script(odd_dir):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        write_config(odd_dir, wssPort=taken.getsockname()[1], keyPath="klucz ż/key.pem")
        with pytest.raises(NoDaemon, match="did not start") as raised:
            Locator(odd_dir).connect()
    assert str(odd_dir / "klucz ż") in raised.value.message


def test_ctrl_c_saves_everything(state_dir, raw_app):
    with closing(Daemon(state_dir, [BIN / "appduct", "daemon", "run"]).start()) as daemon:
        app = raw_app(daemon).claim().declare([tool("work")])
        app.post("kept", 1)
        app.settle()
        [before] = daemon.call("events.since")["events"]

        daemon.stop(signal.SIGINT)

        assert (daemon.process.returncode, app.close_frame()) == (0, (1001, "daemon_shutdown"))
        assert daemon.start().call("events.since")["events"] == [before]
        assert app.resume().ack["session_id"] == app.id


def test_no_program_can_share_a_port_and_none_that_takes_a_dead_daemons_is_called(daemon, state_dir, launch):
    status, endpoint = daemon.call("daemon.status"), Endpoint.decode(daemon.socket_path.read_bytes())
    for port in status["wssPort"], status["webPort"], endpoint.port:
        with socket.socket() as sharer, pytest.raises(OSError):
            sharer.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            sharer.bind(("127.0.0.1", port))
    launch(daemon)
    assert daemon.call("sessions.describe")["user"] == getpass.getuser()

    daemon.close()

    with socket.create_server(("127.0.0.1", endpoint.port)) as squatter:
        with pytest.raises(NoDaemon, match="No daemon is running"):
            Locator().connect(start=False)
        with closing(Locator().connect()) as connection:
            assert connection.request(DAEMON_HELLO).pid != status["pid"]
        squatter.setblocking(False)
        with pytest.raises(BlockingIOError):
            squatter.accept()
    assert Endpoint.decode(daemon.socket_path.read_bytes()).secret != endpoint.secret


def test_the_lock_has_one_holder(tmp_path):
    directory = str(tmp_path)
    assert not system.is_locked(directory)
    lock = system.try_lock(directory)
    assert system.is_locked(directory) and system.try_lock(directory) is None
    os.close(lock)
    assert not system.is_locked(directory)


def test_a_state_directory_that_others_can_write_is_refused_and_one_they_can_read_is_closed(odd_dir):
    let_everyone("FA", odd_dir)
    with pytest.raises(AppductError, match=rf"written by other users.*icacls '.*Żółć''s.*{EVERYONE}"):
        Locator(odd_dir).connect()
    let_everyone("FRFX", odd_dir)
    StateDir(odd_dir).create()
    assert users_of(odd_dir) == {own_sid()}


def test_a_key_that_others_can_read_is_refused(tmp_path):
    path = str(tmp_path / "key.pem")
    assert load_or_make_key(path).private_numbers() == load_or_make_key(path).private_numbers()
    let_everyone("FR", path)
    with pytest.raises(AppductError, match=r"open to other users\. Run `icacls"):
        load_or_make_key(path)


def test_a_private_file_is_replaced_only_when_asked(tmp_path):
    path = tmp_path / "file"
    write_private(str(path), b"a\n")
    with pytest.raises(FileExistsError):
        write_private(str(path), b"b\n", overwrite=False)
    write_private(str(path), b"c\n")
    assert ([*tmp_path.iterdir()], path.read_bytes()) == ([path], b"c\n")


@pytest.mark.parametrize("key", ["socketGroup", "socketPath"])
def test_a_setting_with_no_meaning_here_is_refused_by_name(tmp_path, key):
    (tmp_path / "config.json").write_text(json.dumps({key: "staff"}))
    with pytest.raises(AppductError, match=f"`{key}` has no meaning here"):
        load_config(StateDir(tmp_path))


def test_a_log_that_a_viewer_holds_open_loses_no_line_and_rotates_later(odd_dir):
    path = odd_dir / "daemon.log"
    with closing(_RotatingFile(str(path), lambda: 2)) as log:
        log.write(b"a\n")
        with path.open():
            log.write(b"b\n")
        log.write(b"c\n")
    assert ((odd_dir / "daemon.log.1").read_bytes(), path.read_bytes()) == (b"a\nb\n", b"c\n")
