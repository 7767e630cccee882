import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSocketServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import WebSocket from "ws";
import { createRelay } from "../../src/relay";
import { LONGEST_STALL_MS } from "../../src/relay/carry";
import { MAX_SESSIONS_PER_PEER } from "../../src/relay/quota";
import { PROJECT_MODEL } from "../../src/relay/route";
import { Daemon } from "../support/daemon";
import { CLAIM, dialRelay } from "../support/relay-client";

const PHONE = "203.0.113.7";
const via = (address: string) => ({ headers: { "x-forwarded-for": address } });

/** A plain Node server with the relay attached, in a project that is named "app". */
async function start(config?: object) {
  const daemon = await Daemon.start(config);
  vi.stubEnv("APPDUCT_STATE_DIR", daemon.dir);
  const log: string[] = [];
  const relay = createRelay({
    root: inject("projectDir"),
    allowsHost: (name) => name.endsWith(".shop.test"),
    log: (line) => log.push(line),
  });
  const server = createServer().listen(0, "localhost");
  relay.attach(server);
  await once(server, "listening");
  onTestFinished(() => {
    relay.close();
    server.close();
    vi.unstubAllEnvs();
  });
  const { port } = server.address() as AddressInfo;
  const sessions = (): Promise<any[]> => daemon.request("sessions.list");
  const connections = promisify(server.getConnections.bind(server));
  return { daemon, log, port, sessions, connections, dial: dialRelay.bind(null, port) };
}

test("a page is named after its project unless it has a model, and is given no token", async () => {
  const { dial } = await start();
  expect((await dial({ device_model: PROJECT_MODEL })).answer).toMatchObject({ alias: "app", resume_token: "relay" });
  expect((await dial({ device_model: "Web" })).answer).toMatchObject({ alias: "web" });
});

test("a rule for the alias that a linked page has still holds", async () => {
  const { daemon, dial } = await start({ policy: { tools: { "web/wipe": "deny" } } });
  const page = await dial({ device_model: PROJECT_MODEL });
  page.send({ type: "tool_registry_snapshot", tools: [{ name: "wipe", description: "Wipes." }] });
  await daemon.ready("app");
  await expect(daemon.call("wipe")).rejects.toThrow("policy_denied");
});

test("only a claim opens a socket, and its own id and token count for nothing", async () => {
  const { daemon, dial, sessions } = await start();
  const openings = [
    ["{", "invalid_json"],
    ['{"jsonrpc":"2.0","id":1,"method":"sessions.list"}', "expected_claim"],
    [{ type: "session_resume", resume_token: "token" }, "expected_claim"],
    [{ type: "session_hello", nonce: "1" }, "expected_claim"],
    [{ run: undefined }, "invalid_message"],
    [{ instance: "" }, "invalid_message"],
    [{ posted: -1 }, "invalid_message"],
    [{ device_model: "x".repeat(257) }, "invalid_message"],
  ] as const;
  for (const [opening, reason] of openings) expect((await dial(opening)).answer).toBe(`1008 ${reason}`);
  expect(await daemon.request("daemon.status")).toMatchObject({ sessions: [], pendingLinks: 0 });

  const [first, second] = [await dial({ device_model: "a" }), await dial({ device_model: "b" })];
  const third = await dial({ device_model: "c", session_id: first.answer.session_id });
  expect(third.answer.session_id).not.toBe(first.answer.session_id);
  second.send({ type: "event", session_id: first.answer.session_id, name: "forged", ts: 1 });
  expect(await second.closed).toBe("1008 session_mismatch");
  expect((await sessions()).find(({ alias }) => alias === "a")).toMatchObject({ state: "active", latestSeq: 0 });
});

test("a peer cannot continue the session of a program in the same project", async () => {
  const { daemon, dial } = await start();
  const link = await daemon.request("link.create", { app: { project: inject("projectDir"), name: "api" } });
  expect((await dial({ device_model: "api" })).answer.session_id).not.toBe(link.sessionId);
  expect(await daemon.request("daemon.status")).toMatchObject({ pendingLinks: 1 });
});

test("another Origin, an unknown Host and another path are refused", async () => {
  const { dial, log, port } = await start();
  expect((await dial({}, { origin: "https://other.test" })).answer).toContain("403");
  expect((await dial({}, { headers: { host: "other.test" } })).answer).toContain("403");
  await expect(once(new WebSocket(`ws://localhost:${port}/other`), "open")).rejects.toThrow("404");
  expect(log.join()).toMatch(/Origin is another site.*Host other.test is not allowed/);
});

test.each([
  [(socket: WebSocket) => socket.close(1001, "app_backgrounded"), "app_backgrounded"],
  [(socket: WebSocket) => socket.close(), "app_closed"],
  [(socket: WebSocket) => socket.terminate(), "connection_lost"],
  [(socket: WebSocket) => socket.send("x".repeat(300_000)), "connection_lost"],
])("the daemon learns how the app left: %#", async (leave, suspendReason) => {
  const { dial, sessions } = await start();
  leave((await dial()).socket);
  await expect.poll(sessions).toMatchObject([{ suspendReason }]);
});

test("the app learns how the daemon left, and a stopped one is told of once", async () => {
  const { daemon, dial, log } = await start();
  const revoked = await dial();
  await daemon.request("sessions.revoke");
  expect(await revoked.closed).toBe("1000 revoked");
  const killed = await dial();
  await daemon.restart("SIGKILL");
  expect(await killed.closed).toBe("1006");
  const stopped = await dial({ device_model: "Pixel" });
  await daemon.request("daemon.shutdown");
  expect(await stopped.closed).toBe("1001 daemon_shutdown");
  await expect.poll(async () => (await dial(), log.join())).toContain("No daemon is running");
  const lines = log.length;
  expect([(await dial()).answer, log.length]).toEqual(["1013 no_daemon", lines]);
});

test("an app that stops answering pings is lost, though the relay is well", async () => {
  const { dial, sessions } = await start({ keepaliveIntervalSeconds: 1 });
  await dial({ device_model: "well" });
  await dial({ device_model: "frozen" }, { autoPong: false });
  const states = async () => Object.fromEntries((await sessions()).map(({ alias, state }) => [alias, state]));
  await expect.poll(states).toEqual({ well: "active", frozen: "suspended" });
});

test("a stalled daemon holds the app back, and then gets every event", async () => {
  const { daemon, dial, sessions } = await start();
  const { socket, answer } = await dial();
  const event = JSON.stringify({
    type: "event",
    session_id: answer.session_id,
    name: "e",
    ts: 1,
    payload: "x".repeat(200_000),
  });
  const written = () => new Promise((resolve) => socket.send(event, () => resolve(true)));
  const stalled = () => new Promise((resolve) => setTimeout(resolve, 1000, false));
  let sent = 1;
  await daemon.stalled(async () => {
    // The system's own buffers take some megabytes. A relay that kept reading would take all hundred.
    while (sent < 500 && (await Promise.race([written(), stalled()]))) sent++;
  });
  expect(sent).toBeLessThan(500);
  await expect.poll(sessions).toMatchObject([{ latestSeq: sent }]);
});

test("claims that hang up on a stalled daemon are bounded", async () => {
  const { daemon, dial, port } = await start();
  async function claimAndHangUp() {
    const socket = new WebSocket(`ws://localhost:${port}/__appduct`, via(PHONE));
    await once(socket, "open");
    socket.send(JSON.stringify({ ...CLAIM, run: "1" }));
    socket.close();
    await once(socket, "close");
  }
  await daemon.stalled(async () => {
    for (let n = 0; n < 2 * MAX_SESSIONS_PER_PEER; n++) await claimAndHangUp();
    await expect(claimAndHangUp()).rejects.toThrow("503");
  });
  await expect.poll(async () => (await dial({}, via(PHONE))).answer).toBe("1013 peer_not_allowed");
});

test("an app that stops reading is dropped after a minute", async () => {
  const { daemon, dial, connections } = await start();
  const { socket, send } = await dial();
  send({ type: "tool_registry_snapshot", tools: [{ name: "take", description: "Takes." }] });
  await daemon.ready("device");
  socket.pause();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const call = { name: "take", args: { text: "x".repeat(200_000) }, timeoutMs: 1000 };
  // More than the system's own buffers take.
  await Promise.allSettled(Array.from({ length: 100 }, () => daemon.request("tools.call", call)));
  expect(await connections()).toBe(1);
  vi.advanceTimersByTime(LONGEST_STALL_MS).useRealTimers();
  await expect.poll(connections).toBe(0);
});

test("a peer waits until it is allowed, once, and continues no session but its own", async () => {
  const { daemon, dial, log, sessions } = await start();
  const local = await dial({ device_model: "iPhone" });
  local.socket.close();
  const phone = () => dial({ device_model: "iPhone" }, via(PHONE));
  expect([(await phone()).answer, (await phone()).answer]).toEqual(Array(2).fill("1013 peer_not_allowed"));
  expect(log).toEqual([expect.stringContaining(`appduct sessions allow ${PHONE}`)]);
  expect(await sessions()).toHaveLength(1);

  await daemon.request("peers.allow", { peer: PHONE });
  const first = await phone();
  expect(first.answer.session_id).not.toBe(local.answer.session_id);
  first.socket.close();
  await daemon.restart("SIGTERM");
  expect((await phone()).answer.session_id).toBe(first.answer.session_id);
  expect((await dial({}, via("203.0.113.8"))).answer).toBe("1013 peer_not_allowed");
});

test("a peer's sessions are bounded, those that are away too, and cost other peers nothing", async () => {
  const { daemon, dial, sessions } = await start();
  const phone = (model: unknown) => dial({ device_model: `model ${String(model)}` }, via(PHONE));
  await phone(0);
  await daemon.request("peers.allow", { peer: PHONE });
  const apps = await Promise.all(Array.from({ length: MAX_SESSIONS_PER_PEER + 8 }, (_, index) => phone(index)));
  expect(await sessions()).toHaveLength(MAX_SESSIONS_PER_PEER);
  for (const { socket } of apps) socket.close();
  await expect.poll(async () => (await sessions()).some(({ state }) => state === "active")).toBe(false);

  expect((await phone("new")).answer).toBe("1013 too_many_sessions");
  const index = apps.findIndex(({ answer }) => answer.session_id);
  const { session_id } = apps[index]!.answer;
  expect((await phone(index)).answer).toMatchObject({ session_id });
  expect((await dial()).answer).toMatchObject({ status: "ok" });
  await daemon.request("sessions.prune");
  expect((await phone("new")).answer).toMatchObject({ status: "ok" });
});

test("a daemon that knows no peers is asked for no link", async () => {
  const { daemon, dial, log } = await start();
  const asked: string[] = [];
  const old = createSocketServer((socket) =>
    createInterface(socket).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const error = { code: -32601, message: "There is no such method.", data: { type: "invalid_request" } };
      asked.push(method);
      socket.write(`${JSON.stringify(method === "daemon.hello" ? { id, result: {} } : { id, error })}\n`);
    }),
  ).listen(join(daemon.dir, "old.sock"));
  onTestFinished(() => void old.close());
  vi.stubEnv("APPDUCT_SOCKET", join(daemon.dir, "old.sock"));
  expect((await dial({}, via(PHONE))).answer).toBe("1013 no_daemon");
  expect([asked.includes("link.create"), log]).toEqual([false, [expect.stringContaining("appduct daemon restart")]]);
});

test("sockets that never claim are bounded, whatever host names they use", async () => {
  const { dial, port } = await start();
  let opened = 0;
  const open = () => {
    const headers = { ...via(PHONE).headers, host: `n${opened++}.shop.test` };
    return new WebSocket(`ws://localhost:${port}/__appduct`, { headers }).on("error", () => undefined);
  };
  await Promise.all(Array.from({ length: 2 * MAX_SESSIONS_PER_PEER }, () => once(open(), "open")));
  await expect(once(open(), "open")).rejects.toThrow("503");
  expect((await dial()).answer).toMatchObject({ status: "ok" });
});
