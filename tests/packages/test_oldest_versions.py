"""Each package's wheel, on the floors of its setup.cfg, under the tests that reach those libraries."""

import configparser
import re
import shutil
import sys

from appduct.javascript.sources import read_sources
from tests.support.environments import Environment, copy_of_the_checkout, run

RUNNER = "pytest", "pytest-xdist", "hypothesis"
NOT_IN_THE_SDK = {"autobahn", "click", "mcp", "pydantic", "twisted"}
OLDEST_PYDANTIC = "pydantic==2.7.0"


def install_on_its_floors(tmp_path, package, *others):
    """Returns the environment, and a copy of the checkout that has no package to stand in for the wheel's."""
    source = copy_of_the_checkout(tmp_path / "source")
    setup = configparser.ConfigParser()
    setup.read(source / package / "setup.cfg")
    requirements = setup["options"]["install_requires"].split()
    floors = ["==".join(re.match(r"(.+)>=([\d.]+)", each).groups()) for each in requirements]
    # It builds the wheel from a source archive, and so tests both.
    run(sys.executable, "-m", "build", "--outdir", tmp_path, source / package)
    for folder in "appduct", "twisted":
        shutil.rmtree(source / folder)
    return Environment(tmp_path / "env", *tmp_path.glob("*.whl"), *floors, *RUNNER, *others), source


def check(env, source, *tests, **options):
    done = env.python("-m", "pytest", "-q", "-n2", "--dist=worksteal", *tests, cwd=source, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_appduct(tmp_path):
    env, source = install_on_its_floors(tmp_path, ".", "pytest-twisted")
    assert env.javascript_sources() == read_sources()
    tests = [
        "tests/daemon/test_files.py",
        "tests/daemon/test_listeners.py",
        "tests/conformance/test_daemon.py",
        "tests/cli/test_terminal.py",
        "tests/mcp/test_http.py",
        "tests/mcp/test_official_client.py",
    ]
    check(env, source, *tests, daemon_bin=env.bin)


def test_the_sdk(tmp_path):
    env, source = install_on_its_floors(tmp_path, "sdk/python")
    assert not NOT_IN_THE_SDK & env.versions().keys()
    env.install(OLDEST_PYDANTIC)
    tests = [
        f"tests/app/test_{name}.py" for name in ("annotations", "connecting", "encoding", "objects", "tools")
    ]
    # The impostor of that test, like the client's stand-in for an app, needs a newer websockets.
    check(env, source, *tests, "-k", "not gets_no_token")
    env.install("websockets>=15")
    check(env, source, "tests/client/test_events.py", "tests/client/test_linking.py")
