"""The archive, built from each kind of install and with each npm. It needs Node 22 or later."""

import json
import os
import shutil
import subprocess
import sys
import tarfile

import pytest

from appduct import __version__, javascript
from appduct.state.directory import StateDir
from tests.relay.running import relay_in
from tests.support.environments import Environment, git_url_of_the_checkout, run
from tests.support.javascript import give_the_built_package

BUILD = "from appduct.javascript import StateDir, archive; print(archive(StateDir()))"
USE = 'console.log(typeof require("appduct").registerTool, typeof require("appduct/metro").withAppduct)'


@pytest.fixture
def expected(tmp_path):
    (tmp_path / "usual").mkdir(mode=0o700)
    give_the_built_package(tmp_path / "usual")
    return javascript.archive(StateDir(tmp_path / "usual"))


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    return git_url_of_the_checkout(tmp_path_factory.mktemp("repository"))


def built_in(state_dir):
    (place,) = (state_dir / "javascript").iterdir()
    (archive,) = place.glob("*.tgz")
    return archive.name, archive.read_bytes()


def test_the_archive_builds_nothing_as_it_is_installed(expected):
    assert expected.name.startswith(f"appduct-{__version__}-")
    with tarfile.open(expected) as files:
        manifest = json.load(files.extractfile("package/package.json"))
    assert not {"scripts", "devDependencies", "dependencies"} & manifest.keys()


@pytest.mark.parametrize("version", [10, 11, 12])
def test_each_npm_builds_the_same_bytes_and_installs_them(
    version, expected, state_dir, tmp_path, monkeypatch
):
    run("npm", "install", "--prefix", tmp_path / "npm", f"npm@{version}")
    # appduct takes the npm that is beside Node.
    commands = tmp_path / "npm/node_modules/.bin"
    node = shutil.which("node")
    shutil.copy(node, commands)
    monkeypatch.setenv("LD_LIBRARY_PATH", os.path.join(os.path.dirname(os.path.realpath(node)), "../lib"))
    monkeypatch.setenv("PATH", f"{commands}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("NODE_ENV", "production")
    assert run("npm", "--version").startswith(f"{version}.")
    archive = javascript.archive(StateDir())
    assert built_in(state_dir) == (expected.name, expected.read_bytes())

    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", archive, cwd=tmp_path)
    assert run("node", "-e", USE, cwd=tmp_path) == "function function\n"


def test_two_builds_at_once_leave_one(expected, state_dir):
    both = [subprocess.Popen([sys.executable, "-c", BUILD], stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (each.communicate(timeout=600)[0] for each in both)
    assert first == second != b""
    assert built_in(state_dir) == (expected.name, expected.read_bytes())


@pytest.mark.parametrize(("installer", "verb"), [("uv", ["tool", "install"]), ("pipx", ["install"])])
def test_a_tool_from_git_builds_it_too(installer, verb, git_url, expected, daemon, state_dir, tmp_path):
    commands = Environment(tmp_path / "installer", installer).bin
    places = {"UV_TOOL_DIR": "tools", "UV_TOOL_BIN_DIR": "bin", "PIPX_HOME": "tools", "PIPX_BIN_DIR": "bin"}
    env = os.environ | {name: str(tmp_path / place) for name, place in places.items()}
    (tmp_path / "no-node").mkdir()
    for name in "node", "npm":
        (tmp_path / "no-node" / name).symlink_to(shutil.which("false"))
    env |= {"PATH": f"{tmp_path}/no-node{os.pathsep}{env['PATH']}", "UV_PYTHON": sys.executable}
    env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.autocrlf", "GIT_CONFIG_VALUE_0": "true"}
    run(commands / installer, *verb, git_url, env=env)
    with relay_in(tmp_path, command=tmp_path / "bin/appduct") as relay:
        relay.tells("Building")
    assert built_in(state_dir) == (expected.name, expected.read_bytes())


def test_npm_11_still_installs_from_git(git_url, tmp_path):
    (tmp_path / "package.json").write_text("{}")
    run("npx", "--yes", "npm@11", "install", git_url, cwd=tmp_path)
    assert run("node", "-e", USE, cwd=tmp_path) == "function function\n"
