"""The Node SDK and the TypeScript client, on Windows' own Node."""

import json
import os
import select
import shutil
import socket

from tests.support.daemon import BIN
from tests.windows.node.running import run_node

APP_AND_CLIENT = """
import { execFileSync } from "node:child_process";
import * as app from "appduct";
import { connect } from "appduct/client";

app.registerEvent({ name: "echoed", description: "Echoed." });
const handler = (args) => (app.postEvent("echoed", args), args);
app.registerTool({ name: "echo", description: "Echo.", handler });
await app.connect({ alias: "shop" });
const shop = await connect("shop");
const first = await shop.call("echo", { text: "Привет" });
const { payload } = await shop.waitForEvent("echoed", { since: 0 });
// The loop does not turn meanwhile, so the client has yet to hear that its connection is closed.
execFileSync(".venv/Scripts/appduct.exe", ["daemon", "restart"], { stdio: "ignore" });
console.log(JSON.stringify([first, payload, await shop.call("echo", { text: "again" })]));
await shop.close();
"""

CONNECT = """
import { connect } from "appduct/client";
await connect().catch((error) => console.log(error.message));
"""


def test_an_app_starts_the_daemon_of_its_venv_and_a_client_calls_it_across_a_restart(state_dir, project):
    (project / ".venv/Scripts").mkdir(parents=True)
    shutil.copy(BIN / "appduct.exe", project / ".venv/Scripts")
    printed = run_node(project, APP_AND_CLIENT, env=os.environ | {"PATH": ""})
    assert json.loads(printed) == [{"text": "Привет"}, {"text": "Привет"}, {"text": "again"}]


def test_a_program_on_a_killed_daemons_port_is_not_dialled(start_daemon, project):
    daemon = start_daemon(autoSpawn=False)
    port = json.loads(daemon.socket_path.read_bytes())["port"]
    daemon.close()
    with socket.create_server(("127.0.0.1", port)) as other:
        assert "No daemon is running" in run_node(project, CONNECT)
        assert select.select([other], [], [], 0)[0] == []
