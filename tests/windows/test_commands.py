"""What the commands do that only Windows asks of them. selection.txt names those that all systems share."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

from appduct.system import is_running
from tests.cli.running import APPDUCT, Background, appduct
from tests.support.daemon import PATIENCE_SECONDS, eventually
from tests.support.raw_app import tool
from tests.windows.programs import ODD_NAME, make_exe, on_a_console

WORDS = "Привет ελληνικά é"


def test_output_is_right_in_a_console_a_pipe_and_nul(daemon, raw_app):
    raw_app(daemon).claim().declare([tool("greet", description=WORDS)])
    code, screen = on_a_console("tools", "ls", "--no-color")
    assert code == 0 and WORDS in screen

    code, out, _ = appduct("tools", "ls")
    assert code == 0 and WORDS in out and "\r" not in out
    code, _, err = appduct("tools", "call", "greet", "--input", f"@{ODD_NAME}.json")
    assert code == 65 and ODD_NAME in err

    discarded = subprocess.run(
        [*APPDUCT, "sessions", "ls"], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    assert (discarded.returncode, discarded.stderr) == (0, b"")


def test_a_tail_ends_when_its_reader_leaves(daemon, raw_app):
    app = raw_app(daemon).claim()
    app.post("first", WORDS)
    app.settle()
    with Background("events", "tail", "--last", "1", "--json", stdout=subprocess.PIPE) as tail:
        assert json.loads(tail.process.stdout.readline())["data"]["payload"] == WORDS
        tail.process.stdout.close()
        assert (tail.process.wait(PATIENCE_SECONDS), tail.err) == (0, "")


def test_export_and_skill_install_write_under_any_name(daemon, raw_app, tmp_path):
    app = raw_app(daemon).claim()
    app.post("greeted", WORDS)
    app.settle()
    place = tmp_path / ODD_NAME
    assert appduct("skill", "install", place, "--json").data["path"] == str(place / "appduct")
    assert (place / "appduct/references/cli.md").exists()

    report = place / "отчёт.html"
    assert appduct("export", "--out", report, "--json").data["path"] == str(report)
    assert "greeted" in report.read_text("utf-8")
    assert "exists" in appduct("export", "--out", report, "--json").error["message"]


def test_open_finds_an_installed_browser_and_ends_it_with_its_children(daemon, tmp_path, monkeypatch):
    monkeypatch.delenv("APPDUCT_BROWSER", raising=False)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / ODD_NAME))
    monkeypatch.setenv("BROWSER_NOTES", str(tmp_path / "notes"))
    stand_in = (Path(__file__).parents[1] / "cli/stand_in_browser.py").read_text()
    make_exe(tmp_path / ODD_NAME / "Chromium/Application/chrome.exe", stand_in)
    with (
        socket.create_server(("127.0.0.1", 0)) as site,
        Background(
            "open", f"http://127.0.0.1:{site.getsockname()[1]}/app", "--headless", "--json"
        ) as opening,
    ):
        assert json.loads(eventually(lambda: opening.out, 4 * PATIENCE_SECONDS))["data"]["alias"] == "page"
        noted = json.loads((tmp_path / "notes").read_text())
        assert all(map(is_running, noted["pids"]))
        assert opening.finish(signal.SIGINT).code == 0
    assert not any(map(is_running, noted["pids"])) and not os.path.exists(noted["profile"])


def test_adb_is_found_where_android_studio_puts_it_and_not_in_the_project(daemon, tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / ODD_NAME))
    monkeypatch.setenv("PATH", os.path.expandvars(r"%SystemRoot%\System32"))
    listing = r"print('List of devices attached\n{}\toffline')"
    make_exe(tmp_path / ODD_NAME / "Android/Sdk/platform-tools/adb.exe", listing.format("studios"))
    make_exe(tmp_path / "adb.exe", listing.format("projects"))
    words = "sessions", "link", "--open", "android", "--app-id", "com.example.shop", "--scheme", "shop"
    assert "Found: studios (offline)." in appduct(*words, "--json", cwd=tmp_path).error["message"]
