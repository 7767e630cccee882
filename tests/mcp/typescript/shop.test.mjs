// The official TypeScript client drives the demo shop, over stdio and over Streamable HTTP.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const bin = (name) => path.join(path.dirname(process.env.APPDUCT), name);
const CONFIG = {
  wssPort: 0,
  wssHost: "127.0.0.1",
  advertisedIp: "127.0.0.1",
  autoSpawn: false,
  scheme: "shop",
  policy: { default: "allow", destructive: "prompt" },
};
const RUN_SHOP = `
import sys
from appduct.app.shop import build_shop
with build_shop() as shop:
    shop.connect(sys.argv[1])
    sys.stdin.read()
`;

/** A state directory with its daemon, and the processes started in it. */
class World {
  dir = fs.mkdtempSync(path.join(os.tmpdir(), "appduct-"));
  env = { APPDUCT_STATE_DIR: this.dir, HOME: this.dir, PATH: this.dir };
  #children = [];

  async open() {
    fs.writeFileSync(path.join(this.dir, "config.json"), JSON.stringify(CONFIG));
    this.start(process.env.APPDUCT, "daemon", "run");
    await eventually(() => fs.existsSync(path.join(this.dir, "daemon.sock")));
  }

  start(command, ...args) {
    const child = spawn(command, args, { cwd: this.dir, env: this.env, stdio: ["pipe", "ignore", "inherit"] });
    this.#children.push({ child, exit: once(child, "exit") });
  }

  read(name) {
    const file = path.join(this.dir, name);
    return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
  }

  async close() {
    for (const { child, exit } of this.#children.reverse()) {
      child.kill();
      await exit;
    }
    fs.rmSync(this.dir, { recursive: true });
  }
}

async function eventually(check) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await sleep(20)) {
    const found = check();
    if (found) return found;
  }
  assert.fail(`still false after 30 s: ${check}`);
}

const TRANSPORTS = {
  stdio: ({ env, dir }) => new StdioClientTransport({ command: process.env.APPDUCT, args: ["mcp"], env, cwd: dir }),
  async http(world) {
    world.start(bin("twistd"), "-n", "--pidfile=", "--logfile=mcp.log", "appduct-mcp", "--port=0");
    const [url] = await eventually(() => /http:\S+\/mcp/.exec(world.read("mcp.log")));
    const headers = { Authorization: `Bearer ${world.read("mcp-token").trim()}` };
    return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  },
};

async function driveShop(client, world) {
  const attempt = (tool, args) => client.callTool({ name: `appduct_${tool}`, arguments: args });
  const use = async (tool, args) => {
    const result = await attempt(tool, args);
    assert.ok(!result.isError, result.content[0].text);
    const answer = JSON.parse(result.content[0].text);
    assert.deepEqual(result.structuredContent, tool === "call_tool" ? undefined : answer);
    return answer;
  };
  assert.equal((await client.listTools()).tools.length, 10);

  const { sessionId, deepLink } = await use("connect", { target: "none", alias: "shop" });
  world.start(bin("python"), "-c", RUN_SHOP, deepLink);
  assert.deepEqual(await use("wait_for_session", { sessionId }), { sessionId, claimed: true, alias: "shop" });
  const { contents } = await client.readResource({ uri: "appduct://sessions" });
  assert.equal(JSON.parse(contents[0].text)[0].sessionId, sessionId);

  const declared = await use("list_events", { name: "checkout_*" });
  assert.equal(declared.events[0].signature, "checkout_completed { orderId: string }");

  for (const sku of ["B2", "C3"]) await use("call_tool", { name: "add_item", args: { sku } });
  const first = await use("events", { name: "cart.*", limit: 1 });
  const rest = await use("events", { name: "cart.*", since: first.cursor });
  assert.deepEqual([first.remaining, rest.remaining], [1, 0]);
  assert.deepEqual([...first.events, ...rest.events].map(({ payload }) => payload.sku), ["B2", "C3"]);

  const declined = await use("call_tool", { name: "checkout", args: { card: "declined" }, waitFor: "checkout_*" });
  assert.equal(declined.event.name, "checkout_failed");
  await use("call_tool", { name: "checkout" });
  assert.deepEqual((await use("wait_for_event", { name: "checkout_*" })).payload, { orderId: "order-1001" });

  const answers = ["decline", "accept"];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    assert.match(params.message, /clear_cart/);
    return { action: answers.shift(), content: { allow: true } };
  });
  assert.match((await attempt("call_tool", { name: "clear_cart" })).content[0].text, /^consent_declined: /);
  assert.deepEqual((await use("call_tool", { name: "clear_cart" })).items, []);
}

for (const [name, makeTransport] of Object.entries(TRANSPORTS)) {
  test(`the shop checks out over ${name}`, { timeout: 120_000 }, async (t) => {
    const world = new World();
    const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: {} } });
    t.after(async () => {
      await client.close();
      await world.close();
    });
    await world.open();
    await client.connect(await makeTransport(world));
    await driveShop(client, world);
  });
}
