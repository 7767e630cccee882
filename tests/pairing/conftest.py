import os
import shutil
from contextlib import closing
from functools import partial

import pytest

from appduct.control.channel import BlockingChannel
from appduct.control.locator import Locator
from appduct.pairing.links import create_link
from tests.pairing.fake_xcrun import FakeXcrun
from tests.pairing.mock_adb import MockAdb

REAL_ADB = shutil.which("adb")


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """The whole of PATH, so that a test finds no adb or xcrun but the ones that it puts here."""
    directory = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(directory))
    for name in "ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_SERIAL":
        monkeypatch.delenv(name, raising=False)
    return directory


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The current directory, empty, inside a home directory of its own."""
    directory = tmp_path / "shop"
    directory.mkdir()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(directory)
    return directory


@pytest.fixture
def adb(programs, monkeypatch):
    if REAL_ADB is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("adb is not installed")
    (programs / "adb").symlink_to(REAL_ADB)
    with MockAdb(REAL_ADB) as mock:
        monkeypatch.setenv("ADB_SERVER_SOCKET", mock.socket_spec)
        yield mock


@pytest.fixture
def xcrun(programs):
    return FakeXcrun(programs)


@pytest.fixture
def daemon(start_daemon):
    """It listens on loopback, and puts an address that is kept for documentation in links for the LAN."""
    return start_daemon(advertisedIp="192.0.2.7")


@pytest.fixture
def channel(state_dir):
    with closing(BlockingChannel(Locator(state_dir))) as channel:
        yield channel


@pytest.fixture
def link(channel):
    """`create_link`, with a scheme."""
    return partial(create_link, channel, scheme="shop")
