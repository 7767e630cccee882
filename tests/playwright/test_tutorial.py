"""Follows the tutorial as its reader would, and compares what each command prints with the page."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.cli.running import appduct
from tests.servers.running import free_port
from tests.support.daemon import BIN, eventually
from tests.support.environments import ROOT
from tests.support.javascript import give_the_built_package

TUTORIAL = ROOT / "docs/1-tutorial"
PORT = "5173"
CURSOR = r"(?<=cursor: )[\w-]+"
CHANGES_EACH_TIME = [
    CURSOR,
    r"\d\d:\d\d:\d\d\.\d+",
    r"\([\d.]+ ?m?s\)",
    r"\w{8}(-\w{4}){3}-\w{12}",
    r"\w+\.tgz",
    r"(?<=logs --since )\d+",
]
BROWSER = """#!/bin/sh
echo $$ > "$HOME/browser.pid"
exec chromium --headless --no-sandbox --disable-background-networking --remote-debugging-port=0 \\
    --user-data-dir="$HOME/profile" "$1"
"""


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def commands(block):
    """Each command of a transcript, with what it prints."""
    return [tuple(entry.split("\n", 1)) for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]


def masked(output):
    return re.sub("|".join(CHANGES_EACH_TIME), "…", output).strip()


class Reader:
    """Has a copy of the shop, a home with no agent's settings in it, and a browser that needs no display."""

    def __init__(self, home, cleanup):
        self._home, self._cleanup = home, cleanup
        self._shop = shutil.copytree(TUTORIAL / "shop", home / "shop")
        self._own_values = {PORT: str(free_port())}
        for config in self._shop.glob("*.config.js"):
            config.write_text(self._made_own(config.read_text()))
        (home / "browser").write_text(BROWSER)
        (home / "browser").chmod(0o700)
        cleanup.callback(self._close_browser)
        self._env = {
            "npm_config_userconfig": str(Path.home() / ".npmrc"),
            "npm_config_cache": str(Path.home() / ".npm"),
            **os.environ,
            "npm_config_audit": "false",
            "npm_config_prefer_offline": "true",
            "npm_config_update_notifier": "false",
            "HOME": str(home),
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "BROWSER": str(home / "browser"),
            "APPDUCT_BROWSER": shutil.which("chromium"),
            "NO_COLOR": "1",
        }

    def run(self, command, shown):
        command, shown = self._made_own(command), self._made_own(shown)
        if command == "npm run dev":
            self._start_dev_server(command)
            return
        with self._start(command, subprocess.PIPE) as process:
            printed = process.communicate(timeout=240)[0]
        assert (masked(printed), process.returncode) == (masked(shown), 0), command
        self._own_values |= dict(zip(re.findall(CURSOR, shown), re.findall(CURSOR, printed), strict=True))

    def edit(self, diff):
        name, old, new = re.fullmatch(r"--- (.*)\n-(.*)\n\+(.*)\n", diff).groups()
        file = self._shop / name
        file.write_text(file.read_text().replace(old, new))
        self._wait_for_dev_server(f"reload {name}")

    def save_tools(self, source):
        (self._shop / re.match(r"// (.*)", source)[1]).write_text(source)
        eventually(lambda: "order_tea" in appduct("tools", "ls").out)

    def _made_own(self, text):
        """The page's port and cursor become this reader's."""
        for shown, own in self._own_values.items():
            text = re.sub(rf"(?<![\w-]){shown}(?![\w-])", own, text)
        return text

    def _start(self, command, output):
        streams = {"stdin": subprocess.PIPE, "stdout": output, "stderr": subprocess.STDOUT}
        return subprocess.Popen(
            command, shell=True, cwd=self._shop, env=self._env, text=True, start_new_session=True, **streams
        )

    def _start_dev_server(self, command):
        with (self._home / "dev.log").open("w") as log:
            server = self._cleanup.enter_context(self._start(command, log))
        self._cleanup.callback(os.killpg, server.pid, signal.SIGKILL)
        self._wait_for_dev_server("ready in")

    def _wait_for_dev_server(self, words):
        eventually(lambda: words in (self._home / "dev.log").read_text())

    def _close_browser(self):
        with suppress(FileNotFoundError):
            os.killpg(os.getpgid(int((self._home / "browser.pid").read_text())), signal.SIGKILL)


@pytest.fixture
def reader(tmp_path, state_dir):
    give_the_built_package(state_dir)
    with ExitStack() as cleanup:
        yield Reader(tmp_path, cleanup)


def test_each_step_prints_what_the_page_shows(reader):
    (install, *steps) = blocks((TUTORIAL / "README.md").read_text())
    assert f"cp -r {TUTORIAL.relative_to(ROOT)}/shop" in install[1]
    for language, block in steps:
        if language == "console":
            for command, shown in commands(block):
                reader.run(command, shown)
        else:
            {"diff": reader.edit, "js": reader.save_tools}[language](block)


def test_the_readme_shows_steps_of_the_tutorial():
    def transcript(page):
        found = blocks(page.read_text())
        return {entry for language, block in found if language == "console" for entry in commands(block)}

    shown = {(command, output) for command, output in transcript(ROOT / "README.md") if output}
    assert shown and shown <= transcript(TUTORIAL / "README.md")
