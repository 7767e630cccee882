"""Runs the supervisor program and the config of operations.md, with their paths and names changed."""

import grp
import json
import os
import pwd
import re
import resource
import shutil
import signal
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from appduct import __version__
from appduct.app import App, State
from appduct.app.shop import build_shop
from tests.support.daemon import BIN, LOOPBACK_CONFIG, eventually

PAGE = (Path(__file__).parents[2] / "docs/2-guides/operations.md").read_text()
SUPERVISORD = """
[supervisord]
nodaemon=true
logfile=%(here)s/supervisord.log
pidfile=%(here)s/supervisord.pid
childlogdir=%(here)s
[unix_http_server]
file=%(here)s/supervisor.sock
[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface
[supervisorctl]
serverurl=unix://%(here)s/supervisor.sock
"""


def from_the_docs(start, state_dir):
    text = next(
        block for block in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if block.startswith(start)
    )
    text = text.replace("/var/lib/appduct-socket", str(state_dir / "shared"))
    return text.replace("/var/lib/appduct", str(state_dir)).replace("/opt/appduct/bin", str(BIN))


@pytest.fixture
def supervisorctl(state_dir):
    (state_dir / "shared").mkdir()
    config = json.loads(from_the_docs("{", state_dir)) | LOOPBACK_CONFIG
    config |= {"metricsPort": 0, "socketGroup": grp.getgrgid(os.getegid()).gr_name}
    (state_dir / "config.json").write_text(json.dumps(config))
    user = pwd.getpwuid(os.geteuid()).pw_name
    program = from_the_docs("[program:", state_dir).replace("user=appduct", f"user={user}")
    (state_dir / "supervisord.conf").write_text(SUPERVISORD + program)
    options = ["-c", state_dir / "supervisord.conf"]

    def control(*words):
        return subprocess.run(
            [BIN / "supervisorctl", *options, *words], capture_output=True, text=True
        ).stdout

    with subprocess.Popen([BIN / "supervisord", *options], stdout=subprocess.DEVNULL) as supervisord:
        try:
            eventually(lambda: "RUNNING" in control("status") and (state_dir / "shared/daemon.sock").exists())
            yield control
        finally:
            supervisord.terminate()


def appduct(*words, **options):
    return json.loads(
        subprocess.run([BIN / "appduct", "--json", *words], capture_output=True, **options).stdout
    )


def test_an_app_is_kept_through_a_restart_and_a_crash_and_a_stop_is_final(supervisorctl, state_dir):
    def checkout():
        assert appduct("tools", "call", "checkout", "--wait-for", "checkout_*", "--timeout", "60000")["ok"]
        (session,) = appduct("sessions", "ls")["data"]
        return session["sessionId"], appduct("daemon", "status")["data"]["daemon"]["pid"]

    with closing(build_shop()) as shop:
        shop.connect()
        session_id, first_pid = checkout()

        assert "started" in supervisorctl("restart", "appduct")
        assert appduct("tools", "call", "add_item", "--input", '{"sku":"A1"}', "--timeout", "60000")["ok"]
        same_id, second_pid = checkout()

        os.kill(second_pid, signal.SIGKILL)
        eventually(lambda: appduct("sessions", "ls").get("data", [{}])[0].get("state") == "active", 90)
        assert appduct("sessions", "ls")["data"][0]["sessionId"] == same_id == session_id
        assert int(supervisorctl("pid", "appduct")) not in (first_pid, second_pid)

        assert "stopped" in supervisorctl("stop", "appduct")
        assert appduct("sessions", "ls")["error"]["type"] == "connection_error"
        advice = appduct("daemon", "status", "--check")["error"]["message"]
        assert "Start its service" in advice and "appduct daemon" not in advice
    assert "Traceback" not in "".join(path.read_text() for path in state_dir.glob("appduct-stdout*"))


def edit_config(state_dir, **changes):
    path = state_dir / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def fetch(state_dir, path):
    url = re.findall(r"(http://127\.0\.0\.1:\d+)/metrics", (state_dir / "daemon.log").read_text())[-1]
    with closing(HTTPConnection(url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_a_reload_a_bad_reload_and_the_health_check(supervisorctl, state_dir):
    def policy():
        return appduct("tools", "describe", "checkout")["data"]["policy"]

    with closing(build_shop()) as shop:
        shop.connect()
        pid = supervisorctl("pid", "appduct")
        edit_config(state_dir, policy={"default": "deny"}, webPort=1)
        unapplied = appduct("daemon", "status")["data"]["unapplied"]
        assert (unapplied["reloadable"], unapplied["needs_restart"], policy()) == (
            ["policy"],
            ["webPort"],
            "allow",
        )

        supervisorctl("signal", "HUP", "appduct")
        eventually(lambda: policy() == "deny")

        edit_config(state_dir, policy={"defualt": "allow"})
        supervisorctl("signal", "HUP", "appduct")
        eventually(lambda: "Cannot reload" in (state_dir / "daemon.log").read_text())
        for command in ("daemon", "reload"), ("config", "check"):
            assert "defualt" in appduct(*command)["error"]["message"]
        assert (policy(), supervisorctl("pid", "appduct")) == ("deny", pid)

    assert (fetch(state_dir, "/healthz"), fetch(state_dir, "/other")[0]) == ((200, "ok\n"), 404)
    assert f'appduct_build_info{{version="{__version__}"}} 1' in fetch(state_dir, "/metrics")[1]
    assert appduct("daemon", "status", "--check")["ok"]
    shutil.rmtree(state_dir / "audit")
    (state_dir / "audit").write_text("in the way")
    assert fetch(state_dir, "/healthz")[0] == 503
    assert "audit log" in appduct("daemon", "status", "--check")["error"]["message"]


def test_a_change_of_key_names_the_apps_that_must_pair_again(supervisorctl, state_dir):
    endings = []
    with closing(App(model="Phone")) as linked, closing(App(model="Local")) as local:
        linked.on_state(lambda state, reason: state is State.CLOSED and endings.append(reason))
        linked.connect(appduct("sessions", "link", "--scheme", "shop")["data"]["deepLink"])
        local.connect()
        appduct("keygen", "--force")
        assert appduct("daemon", "reload")["data"] == {"applied": [], "needs_restart": ["keyPath"]}

        supervisorctl("restart", "appduct")

        assert appduct("daemon", "start")["data"]["daemon"]["must_pair_again"] == ["phone"]
        assert appduct("sessions", "wait", "local")["ok"]
        assert eventually(lambda: endings) == ["pin_mismatch"]


def test_the_group_reaches_it_through_the_socket_alone(supervisorctl, state_dir):
    path = state_dir / "shared/daemon.sock"
    elsewhere = os.environ | {"APPDUCT_SOCKET": str(path), "APPDUCT_STATE_DIR": str(state_dir / "none")}
    assert appduct("sessions", "ls", env=elsewhere) == {"ok": True, "data": []}
    assert (path.stat().st_mode & 0o777, path.stat().st_gid) == (0o660, os.getegid())
    assert not (state_dir / "none").exists()


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit to read another process's limits")
def test_the_open_file_limit_is_raised(daemon):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    daemon.stop()
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
    try:
        daemon.start()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    assert resource.prlimit(daemon.process.pid, resource.RLIMIT_NOFILE) == (hard, hard)
