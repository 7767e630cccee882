import subprocess
import sys

import pytest

from tests.cli.running import APPDUCT, appduct
from tests.support.daemon import PATIENCE_SECONDS
from tests.support.sandbox import IS_POSSIBLE, sandboxed

pytestmark = pytest.mark.skipif(not IS_POSSIBLE, reason="needs seccomp")

CLIENTS = """
import asyncio
from appduct.client import DaemonConnectionError, connect, connect_async

for attempt in connect, lambda: asyncio.run(asyncio.wait_for(connect_async(), 30)):
    try:
        attempt()
    except DaemonConnectionError as error:
        print(error)
"""


def names_the_way_out(message):
    return "A sandbox keeps" in message and "`appduct mcp`" in message


@pytest.mark.parametrize(
    ("call", "error"), [("socket", "EPERM"), ("socket", "EAFNOSUPPORT"), ("connect", "EACCES")]
)
def test_a_command_names_the_sandbox_and_starts_no_daemon(state_dir, call, error):
    refused = appduct("sessions", "ls", "--json", program=sandboxed(call, error, *APPDUCT))
    assert (refused.code, refused.error["type"]) == (70, "connection_error")
    assert names_the_way_out(refused.error["message"])
    assert [path.name for path in state_dir.iterdir()] == ["config.json"]


def test_both_python_clients_name_the_sandbox(daemon):
    command = sandboxed("connect", "EPERM", sys.executable, "-c", CLIENTS)
    printed = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert list(map(names_the_way_out, printed.stdout.splitlines())) == [True, True], printed
