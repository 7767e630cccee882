"""Both packages, installed from a git URL as Windows' git checks it out, on their newest dependencies."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from appduct.client import sessions
from appduct.inspector.site import STATIC
from appduct.javascript.sources import read_sources
from tests.support.daemon import Daemon
from tests.support.environments import Environment, git_url_of_the_checkout, run

AN_OLDER_APP = {
    "fastapi": "0.111.0",
    "pydantic": "2.7.0",
    "click": "8.1.7",
    "attrs": "23.1.0",
    "cryptography": "42.0.0",
    "websockets": "12.0",
    "uvicorn": "0.30.1",
}
API = """
from typing import Annotated

from fastapi import Depends, FastAPI, Query
from fastapi.testclient import TestClient
from pydantic import BaseModel

from appduct.app import App
from appduct.client import ToolFailedError, connect

api, app = FastAPI(), App("Api")

class Page(BaseModel):
    size: int

@app.tool
@api.get("/items")
def items(limit: int = Query(10, ge=1), skip: Annotated[int, Query(ge=0)] = 0) -> Page:
    "Lists the items."
    return Page(size=limit - skip)

app.connect()
client = connect()
print(TestClient(api).get("/items").json(), client.call("items"))
for args in {"limit": 0}, {"skip": -1}:
    try:
        client.call("items", args)
    except ToolFailedError as error:
        print(error.type)
try:
    app.tool(lambda page=Depends(items): None, name="paged", description="Needs FastAPI.")
except ValueError as error:
    print(str(error).rpartition(": ")[2])
"""


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    return git_url_of_the_checkout(tmp_path_factory.mktemp("repository"))


@pytest.fixture(autouse=True)
def _git_as_on_windows(monkeypatch):
    settings = {"core.symlinks": "false", "core.autocrlf": "true"}
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for index, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{index}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{index}", value)


def test_appduct_runs_the_daemon_and_the_demo(git_url, tmp_path, state_dir):
    env = Environment(tmp_path / "env", git_url)
    commands = env.bin

    plugins = run(commands / "twistd", "--help", cwd=tmp_path).split()
    assert {"appduct", "appduct-cli", "appduct-mcp", "appduct-ui"} <= set(plugins)
    with closing(Daemon(state_dir, [commands / "twistd", "-n", "--pidfile=", "appduct"])) as daemon:
        assert daemon.start().call("sessions.list") == []
    assert "orderId" in run(commands / "appduct", "demo", cwd=tmp_path)
    run(commands / "appduct", "skill", "install", cwd=tmp_path)
    assert (tmp_path / ".claude/skills/appduct/SKILL.md").is_file()
    (served,) = tmp_path.glob("env/lib/*/site-packages/appduct/inspector/static")
    assert {*os.listdir(served), "types.d.ts"} == set(os.listdir(STATIC))
    assert (served / "index.html").read_bytes() == Path(STATIC, "index.html").read_bytes()
    assert env.javascript_sources() == read_sources()


def test_the_sdk_upgrades_nothing_and_finds_the_daemon_on_path(git_url, tmp_path, state_dir):
    env = Environment(tmp_path / "env", *(f"{name}=={version}" for name, version in AN_OLDER_APP.items()))
    before = env.versions()
    env.install(f"{git_url}#subdirectory=sdk/python")
    assert before.items() < env.versions().items()

    assert "the command `appduct` is not on PATH" in env.python("-c", API, daemon_bin=tmp_path).stderr
    done = env.python("-c", API)
    assert done.stdout.splitlines() == [
        "{'size': 10} {'size': 10}",
        "tool_input_validation_error",
        "tool_input_validation_error",
        "`page` is a dependency, which only FastAPI can fill",
    ], done.stderr
    assert [session.alias for session in sessions()] == ["api"]
