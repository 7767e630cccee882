"""A user's project, with the real package managers and scaffolders. They need Node 22 or later."""

import contextlib
import os
import tempfile
from pathlib import Path

import pytest

from tests.servers.running import in_its_own_group
from tests.support.daemon import BIN, eventually
from tests.support.environments import run
from tests.support.javascript import give_the_built_package

QUIET = {
    "ASTRO_TELEMETRY_DISABLED": "1",
    "DO_NOT_TRACK": "1",
    "EXPO_NO_TELEMETRY": "1",
    "EXPO_OFFLINE": "1",
    # Expo would fetch React Native's debugger.
    "EXPO_UNSTABLE_HEADLESS": "1",
    "NEXT_TELEMETRY_DISABLED": "1",
    "NUXT_TELEMETRY_DISABLED": "1",
    "YARN_ENABLE_TELEMETRY": "0",
    "npm_config_audit": "false",
    "npm_config_update_notifier": "false",
    "pnpm_config_update_notifier": "false",
    "BROWSER": "none",
    "NO_COLOR": "1",
}
_SECONDS = 300


@pytest.fixture
def place(state_dir, monkeypatch):
    """A directory that is removed afterwards, since node_modules is large."""
    give_the_built_package(state_dir)
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    with tempfile.TemporaryDirectory(prefix="appduct-", ignore_cleanup_errors=True) as directory:
        yield Path(directory)


def commit_all(repository):
    run("git", "add", "--all", cwd=repository)
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "All", cwd=repository)


@contextlib.contextmanager
def running(*command, cwd, until):
    """Runs it, and its children, from when it has printed `until` to the end of the block."""
    with tempfile.NamedTemporaryFile("a") as log:
        output = Path(log.name)
        try:
            with in_its_own_group(command, cwd=cwd, stdout=log, stderr=log) as process:
                eventually(lambda: until in output.read_text() or process.poll() is not None, _SECONDS)
                assert process.poll() is None
                yield
        finally:
            print(output.read_text())
