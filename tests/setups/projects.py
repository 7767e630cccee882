"""A user's project, with the real package managers and scaffolders. They need Node 22 or later."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from appduct.javascript import archive
from appduct.state.directory import StateDir
from tests.support.daemon import BIN, eventually
from tests.support.environments import run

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
_STARTING_SECONDS = 300


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    state = StateDir(tmp_path_factory.mktemp("built") / "state")
    archive(state)
    return state.file("javascript")


@pytest.fixture
def place(state_dir, built_once, monkeypatch):
    """A directory that is removed afterwards, since node_modules is large."""
    shutil.copytree(built_once, state_dir / "javascript")
    for name, value in QUIET.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    with tempfile.TemporaryDirectory(prefix="appduct-", ignore_cleanup_errors=True) as directory:
        yield Path(directory)


def commit_all(repository):
    run("git", "add", "--all", cwd=repository)
    run("git", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-qm", "All", cwd=repository)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextlib.contextmanager
def running(*command, cwd, until):
    """Runs it, and its children, from when it has printed `until` to the end of the block."""
    with tempfile.NamedTemporaryFile("a") as log:
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        process = subprocess.Popen(command, cwd=cwd, start_new_session=True, **streams)
        output = Path(log.name)
        try:
            eventually(lambda: until in output.read_text() or process.poll() is not None, _STARTING_SECONDS)
            assert process.poll() is None
            yield
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            print(output.read_text())
