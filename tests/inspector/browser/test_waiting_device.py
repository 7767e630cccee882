"""A device on another machine opens a real Vite server. `make test-inspector` builds the plugin."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.inspector.browser.pages import button
from tests.support.daemon import BIN, PATIENCE_SECONDS
from tests.support.namespaces import network_namespace

JS = Path(__file__).parents[3] / "sdk/js"

SERVE = """
import { createServer } from "vite";
import appduct from "../../build/js/vite.mjs";
const [root, host] = process.argv.slice(1);
const options = { root, plugins: [appduct()], logLevel: "silent", server: { host, port: 0 } };
const server = await createServer(options);
await server.listen();
console.log(server.httpServer.address().port);
"""
DIAL = """
import json, sys
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
claim = {"type": "session_claim", "protocol_version": 2, "session_id": "relay", "token": "relay", "run": "1"}
with connect(sys.argv[1], proxy=None) as socket:
    socket.send(json.dumps(claim))
    try:
        print(json.loads(socket.recv())["type"])
    except ConnectionClosed as closed:
        print(closed.rcvd.reason)
"""


def run(*words):
    done = subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, timeout=PATIENCE_SECONDS)
    return done.stdout.strip()


@pytest.fixture
def other_machine():
    """A network namespace, joined to this machine by a cable of its own, in the range set aside for tests."""
    with network_namespace("198.19") as (here, there, inside):
        yield here, there, lambda url: run(*inside, sys.executable, "-c", DIAL, url)


@pytest.mark.skipif(sys.platform != "linux" or os.getuid() != 0, reason="makes a network namespace")
def test_it_waits_until_it_is_allowed_and_again_once_revoked(daemon, visit, other_machine, tmp_path):
    here, there, dial = other_machine
    (tmp_path / "package.json").write_text('{"name": "shop"}')
    command = ["node", "--input-type=module", "-e", SERVE, tmp_path, here]
    env = os.environ | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    with subprocess.Popen(command, cwd=JS, env=env, stdout=subprocess.PIPE, text=True) as vite:
        try:
            url = f"ws://{here}:{int(vite.stdout.readline())}/__appduct"
            page = visit("Sessions")
            assert dial(url) == "peer_not_allowed"
            expect(page.get_by_text(f"It opened the dev server of {tmp_path}")).to_be_visible()
            button(page, f"Allow {there}").click()
            expect(button(page, f"Revoke {there}")).to_be_visible()
            assert dial(url) == "session_ack"
            expect(page.get_by_role("link", name="device")).to_be_visible()
            button(page, f"Revoke {there}").click()
            button(page, "Revoke").click()
            expect(page.locator("#toast")).to_have_text(f"Revoked {there}")
            assert dial(url) == "peer_not_allowed"
        finally:
            vite.terminate()
