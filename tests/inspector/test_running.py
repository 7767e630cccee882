"""`appduct ui` and `twistd appduct-ui`, and their daemon."""

import json
import os
import re
import signal
import subprocess
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from appduct.pairing import browsers
from tests.inspector.running import Inspector, Page
from tests.support.daemon import PATIENCE_SECONDS, TWISTD, eventually
from tests.support.raw_app import tool


def test_the_browser_is_given_a_private_file_and_no_token(daemon, start_inspector, state_dir, tmp_path):
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\necho noise\necho "$@" > {told}.new\nmv {told}.new {told}\n')
    browser.chmod(0o755)
    inspector = start_inspector("--port", "0", env=os.environ | {"BROWSER": str(browser)})
    eventually(told.exists)
    opener = Path(told.read_text().strip().removeprefix("file://"))
    assert opener.parent == state_dir and opener.stat().st_mode & 0o777 == 0o600
    assert inspector.url in opener.read_text()

    inspector.process.send_signal(signal.SIGHUP)
    inspector.process.wait(PATIENCE_SECONDS)
    assert (inspector.process.stdout.read(), opener.exists()) == (b"", False)


@pytest.mark.parametrize(
    ("system", "python", "browser", "opened"),
    [
        ("darwin", (3, 13), "", "http://url"),
        ("darwin", (3, 13), "lynx", "file:///opener.html"),
        ("darwin", (3, 14), "", "file:///opener.html"),
        ("linux", (3, 13), "", "file:///opener.html"),
    ],
)
def test_no_file_is_opened_where_an_editor_could_get_it(monkeypatch, system, python, browser, opened):
    monkeypatch.setattr(browsers, "sys", SimpleNamespace(platform=system, version_info=python))
    monkeypatch.setenv("BROWSER", browser)
    assert browsers.private_way_to("http://url", "/opener.html") == opened


def test_twistd_logs_no_token_and_a_taken_port_is_named(state_dir):
    command = [*TWISTD, "appduct-ui"]
    with subprocess.Popen(command, cwd=state_dir, stdout=subprocess.PIPE, text=True) as twistd:
        try:
            logged = next(line for line in twistd.stdout if "inspector is at" in line)
            opener = Path(logged.split()[-1])
            origin, port, token = re.search(
                r"(http://[\d.]+:(\d+))/#token=([\w-]+)", opener.read_text()
            ).groups()
            found = SimpleNamespace(origin=origin, port=port, token=token)
            found.socket = lambda: Inspector.socket(found)
            with closing(Page(found)) as page:
                eventually(lambda: "No daemon is running" in page.answer("overview")["error"]["message"])
            second = subprocess.run([*command, "--port", port], cwd=state_dir, capture_output=True, text=True)
        finally:
            twistd.terminate()
        assert token not in logged + twistd.stdout.read()
    assert second.returncode == 1 and f"Cannot listen on port {port}" in second.stdout
    assert not opener.exists()


def test_a_stopped_daemon_stays_stopped_and_the_next_one_is_found(api, daemon, raw_app, state_dir):
    app = raw_app(daemon).claim().declare([tool("slow")])
    tag = api.ask("call.start", session=app.id, name="slow", args="{}")["tag"]
    app.receive()
    daemon.stop()
    # This message comes only from an attempt to connect again.
    eventually(lambda: "No daemon is running" in json.dumps(api.answer("overview")))
    assert "may have run" in api.ask("call.find", tag=tag)["error"]["message"]
    assert api.answer("pair", scheme="shop")["error"]["type"] == "connection_error"
    assert not (state_dir / "daemon.sock").exists()

    daemon.start()
    eventually(lambda: "result" in api.answer("timeline.read", selector=app.id))
