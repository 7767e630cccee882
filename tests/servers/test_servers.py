"""Django, Flask and FastAPI under real servers, with a real daemon."""

import re
import signal
import subprocess
import sys

import pytest

from tests.servers.running import PLANTED_LINE, RELOADING, SERVERS, serve
from tests.support.daemon import PATIENCE_SECONDS, eventually


def logs(daemon, **params):
    return daemon.call("logs.since", selector="api", **params)["logs"]


def call(daemon, name):
    return daemon.call("tools.call", selector="api", name=name, args={})["result"]


def active(daemon):
    return [each["alias"] for each in daemon.call("sessions.list") if each["state"] == "active"]


@pytest.mark.parametrize("name", SERVERS)
def test_each_request_and_each_exception_is_recorded_once(daemon, tmp_path, name):
    def after_start():
        # gunicorn may still be saying how it starts.
        since = [log for log in logs(daemon, since=start) if not log["message"].startswith("GET /pid")]
        found = [log for log in since if (log["name"], log["level"]) != ("logging.gunicorn.error", "info")]
        return [(log["name"], log["level"], re.sub(r"\d+ ms", "N ms", log["message"])) for log in found]

    def served(url):
        return any(log.get("request", {}).get("url") == url for log in logs(daemon))

    with serve(SERVERS[name], tmp_path) as server:
        eventually(lambda: served("/pid"))
        start = logs(daemon, last=1)[0]["seq"]
        for method, url, status in [
            ("GET", "/api/caf%C3%A9?zip=1%202", 200),
            ("POST", "/api/checkout", 500),
            ("GET", "/missing", 404),
        ]:
            assert server.ask(method, url)[0] == status
            eventually(lambda url=url: served(url))
        server.pid()
        assert after_start() == [
            ("logging.shop", "warn", "pricing"),
            ("request.served", "info", "GET /api/caf%C3%A9?zip=1%202 200 (N ms)"),
            ("logging.shop", "warn", "pricing"),
            ("error.uncaught", "error", "KeyError: 'zip'"),
            ("request.served", "error", "POST /api/checkout 500 (N ms)"),
            ("request.served", "warn", "GET /missing 404 (N ms)"),
        ]
        (error,) = logs(daemon, name="error.*")
        assert error["stack"][0] == f"price ({tmp_path}/shop.py:{PLANTED_LINE})"
        assert [each["alias"] for each in daemon.call("sessions.list")] == ["api"]


@pytest.mark.parametrize("name", RELOADING)
def test_under_a_reloader_it_is_one_session_that_runs_the_new_code(daemon, tmp_path, name):
    def edit():
        # A watcher that has yet to read the file's time misses an edit, so it may take several.
        with pytest.raises(subprocess.TimeoutExpired):
            source.write_text(edited)
            server.process.wait(3)
        return server.pid() not in (None, first_pid)

    with serve(RELOADING[name], tmp_path) as server:
        first_pid, source = server.pid(), tmp_path / "shop.py"
        assert (call(daemon, "version"), call(daemon, "pid")) == ("first", first_pid)
        edited = source.read_text().replace('"first"', '"second"')
        eventually(edit, 3 * PATIENCE_SECONDS)
        assert (call(daemon, "version"), call(daemon, "pid")) == ("second", server.pid())
        assert [each["alias"] for each in daemon.call("sessions.list")] == ["api"]
        assert [each for each in daemon.call("timeline.read")["entries"] if each["kind"] == "gap"] == []


@pytest.mark.parametrize("env", [{}, {"RELOAD": "1"}], ids=["plain", "reloading"])
def test_a_script_that_uvicorn_imports_again_is_one_session(daemon, tmp_path, env):
    with serve("one_file.py", tmp_path, **env):
        assert [each["alias"] for each in daemon.call("sessions.list")] == ["api"]
        assert call(daemon, "module") == "one_file"


def test_an_async_tool_runs_on_uvicorns_loop_and_a_graceful_stop_is_a_close(daemon, tmp_path):
    with serve(SERVERS["fastapi-uvicorn"], tmp_path) as server:
        assert call(daemon, "is_on_the_servers_loop") is True
        server.process.terminate()
        assert server.process.wait(PATIENCE_SECONDS) == -signal.SIGTERM
    eventually(lambda: not active(daemon))
    assert daemon.call("sessions.describe", selector="api")["suspendReason"] == "app_closed"


def test_a_program_that_outlives_uvicorns_signal_stays_connected(daemon, tmp_path):
    (tmp_path / "outliving.py").write_text("""
import os, signal, uvicorn, fastapi_app
signal.signal(signal.SIGTERM, lambda *_: None)
uvicorn.run(fastapi_app.api, port=int(os.environ["PORT"]))
fastapi_app.shop.app.log("info", "still here")
input()
""")
    with serve("outliving.py", tmp_path) as server:
        server.process.terminate()
        eventually(lambda: logs(daemon, name="log"))
        assert call(daemon, "version") == "first"


def test_without_the_middleware_it_says_so_once_and_still_has_the_exception(daemon, tmp_path):
    with serve(SERVERS["fastapi-uvicorn"], tmp_path, NO_MIDDLEWARE="1") as server:
        server.ask("POST", "/api/checkout")
        (error,) = eventually(lambda: logs(daemon, name="error.*"))
        (hint,) = logs(daemon, name="log")
    assert error["message"].startswith("KeyError: 'zip'") and "ObserveRequests" in hint["message"]


def test_a_command_beside_the_server_gives_its_alias_back(daemon, tmp_path, monkeypatch):
    monkeypatch.setenv("ALIAS", "api")
    with serve(SERVERS["django-runserver"], tmp_path) as server:
        subprocess.run([sys.executable, "django_app.py", "check"], cwd=tmp_path, check=True)
        eventually(lambda: active(daemon) == ["api"])
        assert call(daemon, "pid") == server.pid()
