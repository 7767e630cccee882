"""A program stays one session through its launches: by itself, and under uvicorn."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from appduct.app import App
from tests.support.daemon import BIN, PATIENCE_SECONDS, eventually

TICKER = Path(__file__).with_name("ticker.py")


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, start_new_session=True, text=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def readers(daemon, directory, alias, awaited):
    """Runs `events tail` and `events wait`. Gives a reader of the tailed payloads, and the wait's process."""
    output = directory / "tail.out"
    events = BIN / "appduct", "--json", "events"
    waiting = "wait", alias, "--name", awaited, "--timeout", "600000"

    def tailed():
        lines = map(json.loads, output.read_text().split("\n")[:-1])
        return [line["data"]["payload"] for line in lines if line.get("alias") == alias]

    with (
        output.open("w") as file,
        running(*events, "tail", stdout=file),
        running(*events, *waiting, stdout=subprocess.PIPE) as wait,
    ):
        # A tail shows only what is posted once it listens.
        with App("Probe") as probe:
            probe.register_event("probe", "Is the tail listening?")
            probe.connect()
            eventually(lambda: probe.post_event("probe") and output.read_text())
        daemon.call("sessions.revoke", selector="probe")
        yield tailed, wait


def sessions(daemon):
    return daemon.call("sessions.list")


def test_twenty_relaunches_clean_and_killed_are_one_session(daemon, tmp_path):
    @contextmanager
    def launch(number):
        directory = tmp_path if number % 3 else TICKER.parent
        with running(sys.executable, TICKER, cwd=directory, stdout=subprocess.PIPE) as ticker:
            assert ticker.stdout.readline() == "Connected\n"
            yield ticker

    with launch(0) as ticker:
        ticker.terminate()
        ticker.wait(PATIENCE_SECONDS)
    [first] = sessions(daemon)
    with readers(daemon, tmp_path, "ticker", "finished") as (tailed, wait):
        for number in range(1, 21):
            is_killed = number % 2 == 0
            with launch(number) as ticker:
                called = daemon.call("tools.call", name="post_many", args={"count": 50})
                eventually(lambda: daemon.call("sessions.describe")["latestSeq"] >= called["cursor"] + 50)  # noqa: B023
                ticker.send_signal(signal.SIGKILL if is_killed else signal.SIGTERM)
                ticker.wait(PATIENCE_SECONDS)
            eventually(lambda: sessions(daemon)[0]["state"] == "suspended")
            assert sessions(daemon)[0]["suspendReason"] == ("connection_lost" if is_killed else "app_closed")
        eventually(lambda: len(tailed()) >= 1000)
        assert tailed() == [{"n": n} for n in range(1, 51)] * 20
        with launch(21):
            daemon.call("tools.call", name="finish", args={})
            assert (wait.wait(PATIENCE_SECONDS), "finished" in wait.stdout.read()) == (0, True)
    assert [(each["sessionId"], each["alias"], each["run"]) for each in sessions(daemon)] == [
        (first["sessionId"], "ticker", 22)
    ]
    for number in range(1, 21):
        last = 50 * number
        page = daemon.call("events.since", since=last, run=number + 1, limit=1)
        assert (page["relaunchedAfter"], page["dropped"]) == (last, 0)
        assert (page.get("interruptedAfter") == last) == (number % 2 == 0)


def test_apps_of_one_name_in_two_projects_are_two_sessions(daemon, tmp_path):
    for script in "one/main.py", "two/main.py", "one/tools/other.py":
        (tmp_path / script).parent.mkdir(parents=True)
        (tmp_path / script[:3] / "pyproject.toml").touch()
        (tmp_path / script).write_text("from appduct.app import App\nApp('Api').connect()")
        subprocess.run([sys.executable, tmp_path / script], check=True)
    assert sorted(session["run"] for session in sessions(daemon)) == [1, 2]


API = """
import os
from appduct.app import App

app = App("Api")
app.register_event("version.{version}", "It serves.")
app.register_event("stopped", "It is stopping.")
app.connect(alias={alias!r})

async def api(scope, receive, send):
    await receive()
    app.post_event("version.{version}", {version})
    await send({{"type": "lifespan.startup.complete"}})
    await receive()
    for n in range(200):
        app.post_event("stopped", [os.getpid(), n, "x" * 2000])
    app.close()
    await send({{"type": "lifespan.shutdown.complete"}})
"""


def save(directory, version, alias=None):
    draft = directory / "api.draft"
    draft.write_text(API.format(alias=alias, version=version))
    # A later time for each version, however coarse the file system's clock is.
    os.utime(draft, (time.time() + 10 * version,) * 2)
    draft.replace(directory / "api.py")


def uvicorn(directory, *options):
    command = BIN / "uvicorn", "api:api", "--uds", "api.sock", "--log-level", "warning"
    return running(*command, *options, cwd=directory)


def named(daemon, name, selector="api"):
    page = daemon.call("events.since", selector=selector, since=0, name=name)
    assert (page["dropped"], page.get("interruptedAfter")) == (0, None)
    return [event["data"]["payload"] for event in page["events"]]


def await_start(daemon, count=1):
    eventually(lambda: sum(session["latestSeq"] > 0 for session in sessions(daemon)) == count)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_closing_in_uvicorns_lifespan_is_a_clean_exit(daemon, tmp_path, how):
    save(tmp_path, 0)
    with uvicorn(tmp_path) as server:
        await_start(daemon)
        server.send_signal(how)
        assert server.wait(PATIENCE_SECONDS) == (-how if how == signal.SIGTERM else 0)
    assert len(named(daemon, "stopped")) == 200
    eventually(lambda: sessions(daemon)[0].get("suspendReason") == "app_closed")


@pytest.mark.parametrize("alias", [None, "api"])
def test_uvicorn_reloads_are_one_session(daemon, tmp_path, alias):
    save(tmp_path, 0, alias)
    with uvicorn(tmp_path, "--reload", "--reload-delay", "0.05"):
        await_start(daemon)
        with readers(daemon, tmp_path, "api", "version.5") as (tailed, wait):
            for version in range(1, 6):
                save(tmp_path, version, alias)
                eventually(lambda version=version: version in tailed())
            assert len(tailed()) == 5 * 201
            assert (wait.wait(PATIENCE_SECONDS), "version.5" in wait.stdout.read()) == (0, True)
        assert [(each["alias"], each["run"]) for each in sessions(daemon)] == [("api", 6)]
        assert named(daemon, "version.*") == list(range(6))


@pytest.mark.parametrize("alias", [None, "api"])
def test_two_uvicorn_workers_are_two_sessions(daemon, tmp_path, alias):
    save(tmp_path, 0, alias)
    with uvicorn(tmp_path, "--workers", "2") as server:
        await_start(daemon, 2)
        workers = sessions(daemon)
        listed = sorted((each["alias"], each["state"]) for each in workers)
        assert listed == [("api", "active"), ("api-2", "active")]
        server.terminate()
        server.wait(PATIENCE_SECONDS)
    # By id, since the worker that outlasts the other takes the alias back.
    for worker in workers:
        assert [n for _, n, _ in named(daemon, "stopped", worker["sessionId"])] == list(range(200))
    eventually(lambda: {each.get("suspendReason") for each in sessions(daemon)} == {"app_closed"})
