"""Programs that share the control socket, from another network namespace or from a sandbox."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.daemon import PATIENCE_SECONDS, eventually
from tests.support.namespaces import CAN_MAKE_ONE, network_namespace
from tests.support.sandbox import IS_POSSIBLE, sandboxed

# Node finds the package by its own name from here.
ROOT = Path(__file__).parents[2]

PYTHON = """
from appduct.app import App

app = App("guest")
app.register_tool("ping", "Answers.", lambda: "pong")
app.connect()
input()
"""
NODE = """
const { connect, registerTool } = require("appduct");
registerTool({ name: "ping", description: "Answers.", handler: () => "pong" });
connect();
process.stdin.resume();
"""
RELAY = """
const server = require("node:http").createServer();
require("appduct/relay").createRelay().attach(server);
server.listen(0, "127.0.0.1", () => {
  const page = new (require("ws"))(`ws://127.0.0.1:${server.address().port}/__appduct`);
  page.on("open", () => page.send(JSON.stringify({ type: "session_claim", protocol_version: 2, run: "1" })));
});
"""
CLIENT = 'require("appduct/client").connect().catch((error) => console.log(error.type, error.message))'
PROGRAMS = {
    "python": [sys.executable, "-c", PYTHON],
    "node": ["node", "-e", NODE],
    "relay": ["node", "-e", RELAY],
}


@pytest.mark.skipif(not CAN_MAKE_ONE, reason="needs root on Linux")
@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("is_inside", [True, False])
def test_a_program_connects_on_the_address_that_it_can_reach(start_daemon, monkeypatch, program, is_inside):
    with network_namespace("10.213") as (here, _, inside):
        daemon = start_daemon(wssHost=here, advertisedIp=None)
        daemon.call("events.subscribe", kinds=["link_created"])
        monkeypatch.setenv("APPDUCT_SOCKET", str(daemon.socket_path))
        with subprocess.Popen(inside * is_inside + PROGRAMS[program], cwd=ROOT, stdin=subprocess.PIPE) as app:
            try:
                (session,) = eventually(lambda: daemon.call("sessions.list"))
                assert session["state"] == "active"
                if program != "relay":
                    daemon.call("sessions.wait")
                    assert daemon.call("tools.call", name="ping", args={})["result"] == "pong"
            finally:
                app.kill()
        is_plain = program != "relay" and not is_inside
        assert daemon.rpc.notification()["data"]["transport"] == ("web" if is_plain else "native")


@pytest.mark.skipif(not IS_POSSIBLE, reason="needs seccomp")
@pytest.mark.parametrize("call", ["socket", "connect"])
@pytest.mark.parametrize("error", ["EPERM", "EACCES", "EAFNOSUPPORT"])
def test_the_typescript_client_names_a_sandbox(daemon, call, error):
    command = sandboxed(call, error, "node", "-e", CLIENT)
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert printed.stdout.startswith("connection_error") and "A sandbox keeps" in printed.stdout, printed
    assert "`appduct mcp`" in printed.stdout
