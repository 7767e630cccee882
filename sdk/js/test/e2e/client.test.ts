import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { connect, link, sessions, timeline, waitForSession, type AppductError, type Client } from "../../src/client";
import { DaemonConnectionError, NoSessionError, PolicyError, TimedOutError, ToolFailedError } from "../../src/client";
import { APPDUCT, runChild, startChild } from "../support/child";
import { Daemon } from "../support/daemon";

const cwd = inject("projectDir");
const failure = (work: Promise<unknown>) =>
  work.then(
    (result) => expect.unreachable(`It gave ${JSON.stringify(result)}`),
    (error: AppductError) => error,
  );
const post = (app: Client, name: string, payload?: unknown) => app.call("post", { name, payload });

async function start(config = {}, program = ["node-probe.mjs"]) {
  const daemon = await Daemon.start(config);
  const env = { APPDUCT_STATE_DIR: daemon.dir, ALIAS: "probe" };
  const child = startChild(process.execPath, program, { cwd, env });
  const app = await waitForSession("probe", { stateDir: daemon.dir, timeoutMs: 90_000 });
  onTestFinished(() => app.close());
  return { daemon, app, child };
}

async function flood(app: Client, count: number): Promise<void> {
  const { latestSeq } = await app.session();
  await app.call("post_many", { count });
  await expect.poll(() => app.session()).toMatchObject({ latestSeq: latestSeq + count });
}

test("it lists, calls, pages and waits", async () => {
  const { app, daemon } = await start();
  expect(await sessions({ stateDir: daemon.dir })).toMatchObject([{ alias: "probe", sessionId: app.sessionId }]);
  expect(await app.tools({ filter: "echo" })).toMatchObject([{ name: "echo", policy: "allow" }]);
  expect(await app.declaredEvents({ name: "check*" })).toMatchObject([{ payloadSchema: { required: ["orderId"] } }]);
  const args = { text: "é\u2028😀".repeat(20_000) };
  expect(await app.call("echo", args)).toEqual(args);

  const waits = Promise.all(["a", "b", "*"].map((name) => app.waitForEvent(name, { since: 0 })));
  await post(app, "a", { n: 1 });
  const { event } = await app.call("post", { name: "b", payload: "x".repeat(99) }, { waitFor: "*" });
  expect(event).toMatchObject({ name: "b", seq: 2, dropped: 0 });
  expect((await waits).map(({ seq }) => seq)).toEqual([1, 2, 1]);

  const first = { name: "a", payload: { n: 1 }, seq: 1, ts: expect.any(Number), alias: "probe" };
  const events = [{ ...first, sessionId: app.sessionId }];
  expect(await app.events({ limit: 1 })).toEqual({ events, cursor: 1, dropped: 0, remaining: 1 });
  const cut = { name: "b", truncated: true, payloadBytes: 101 };
  expect((await app.events({ last: 1, payloadMaxBytes: 20 })).events).toMatchObject([cut]);
  expect(await app.waitForEvent("b", { payloadMaxBytes: 20 })).toMatchObject(cut);

  await app.call("post_odd");
  const odd = await app.waitForEvent("odd", { since: 3 });
  expect(() => odd.payload).toThrow(/NaN/);
  await app.revoke();
  expect(await failure(app.tools())).toBeInstanceOf(NoSessionError);
});

test("an error has a type and a class, and points at the caller's line", async () => {
  const { app, daemon } = await start({ policy: { tools: { "*/whoami": "deny" } } });
  const cases = [
    [app.call("fail"), "tool_execution_error", ToolFailedError],
    [app.call("ecoh"), "tool_not_found", ToolFailedError],
    [app.call("whoami"), "policy_denied", PolicyError],
    [app.waitForEvent("never", { timeoutMs: 1 }), "tool_timeout", TimedOutError],
    [connect("nobody", { stateDir: daemon.dir }), "unknown_session", NoSessionError],
    [app.call("echo", { n: NaN }), "invalid_request", Error],
    [app.call("echo", { text: "x".repeat(2 ** 20) }), "invalid_request", Error],
    [app.waitForEvent("tick", { timeout: 1 } as object), "invalid_request", Error],
    [app.events({ limit: -1 }), "invalid_request", Error],
    [app.expectEvents([]), "invalid_request", Error],
  ] as const;
  const errors = await Promise.all(cases.map(([work]) => failure(work)));
  cases.forEach(([, type, errorClass], index) => {
    const error = errors[index]!;
    expect(error).toBeInstanceOf(errorClass);
    expect([error.type, /\n {4}at .*/.exec(error.stack!)![0]]).toEqual([type, expect.stringContaining("client.test")]);
  });
});

test("it hears progress, reads logs, and shows the problems behind a failure", async () => {
  const script = `
    import { log, postEvent, registerTool } from "appduct";
    import "./node-probe.mjs";
    function pay({ fails }, { reportProgress }) {
      reportProgress(0.5, "half");
      log("info", "Paying.");
      log("error", "Declined.\\x1b[2J");
      postEvent("tick");
      if (fails) throw new Error("No payment.");
    }
    registerTool({ name: "pay", description: "Pays.", handler: pay });`;
  const { app } = await start({}, ["--input-type=module", "--eval", script]);
  const onProgress = vi.fn();
  const error = await failure(app.call("pay", { fails: true }, { onProgress }));
  expect(onProgress.mock.calls).toEqual([[{ progress: 0.5, message: "half" }]]);
  expect(error.problems).toMatchObject({ errors: 1, since: 0 });
  expect(error.message).toMatch(/No payment\.\n {2}in the app: .*\nMeanwhile.*\n {2}error log: Declined/);
  expect(error.message).not.toContain("\x1b");
  expect(await app.logs({ problems: true })).toMatchObject({ logs: [{ seq: 2, level: "error" }], dropped: 0 });
  expect((await app.call("pay", {}, { waitFor: "tick" })).problems).toMatchObject({ errors: 1, since: 2 });
  expect((await failure(app.waitForEvent("never", { timeoutMs: 1 }))).message).toContain("Declined");

  const warn = vi.spyOn(console, "warn").mockImplementation(() => undefined);
  onTestFinished(() => warn.mockRestore());
  const onProblems = vi.fn();
  await app.call("echo");
  await app.call("pay", {}, { onProblems });
  expect(onProblems.mock.calls).toMatchObject([[{ errors: 1, since: 4 }]]);
  expect(warn).not.toHaveBeenCalled();
  expect(await app.call("pay")).toBeNull();
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/pay answered.*\n {2}error log: Declined/)]]);
});

test("it reads the timeline of one session or of all, page by page", async () => {
  const { app, daemon } = await start();
  await post(app, "a", { n: 1 });
  await failure(app.call("echo", {}, { waitFor: "never", waitTimeoutMs: 1 }));
  const first = await app.timeline({ kinds: ["call", "event"], limit: 2 });
  expect(first).toMatchObject({
    entries: [
      { kind: "call", name: "post", caller: "client", outcome: "ok", args: { name: "a" } },
      { kind: "event", name: "a", payload: { n: 1 } },
    ],
    remaining: 1,
  });
  const { entries, cursor } = await timeline(undefined, { stateDir: daemon.dir, name: "echo" });
  expect(entries).toMatchObject([{ alias: "probe", name: "echo", waitFor: "never" }]);
  expect((await app.timeline({ kinds: ["call", "event"], cursor: first.cursor })).entries).toEqual(entries);
  expect((await app.timeline({ name: "echo", cursor, waitMs: 20 })).entries).toEqual([]);
  for (const options of [{ cursor: "damaged" }, { waitMs: -1 }, { since: 0 } as object])
    expect(await failure(app.timeline(options))).toMatchObject({ type: "invalid_request" });
});

test("a signal and close() each end a call, in the app too", async () => {
  const { app, daemon } = await start();
  const controller = new AbortController();
  const { signal } = controller;
  const ended = [failure(app.call("hang", {}, { signal })), failure(app.waitForEvent("never", { signal }))];
  await app.waitForEvent("hanging", { since: 0 });
  controller.abort("enough");
  ended.push(failure(app.tools({ signal })));
  for (const error of await Promise.all(ended))
    expect(error).toMatchObject({ type: "tool_cancelled", cause: "enough" });
  const { seq } = await app.waitForEvent("aborted", { since: 0 });

  const other = await connect(undefined, { stateDir: daemon.dir });
  const hanging = failure(other.call("hang"));
  await app.waitForEvent("hanging", { since: seq });
  other.close();
  expect(await hanging).toBeInstanceOf(DaemonConnectionError);
  await app.waitForEvent("aborted", { since: seq });
});

test.each(["SIGTERM", "SIGKILL"] as const)("after a %s a wait goes on, and no call is repeated", async (signal) => {
  const { app, daemon } = await start();
  const waited = app.waitForEvent("later", { since: 0, timeoutMs: 100_000 });
  const calledAndWaited = app.call("echo", { n: 1 }, { waitFor: "later", waitTimeoutMs: 100_000 });
  const page = app.timeline({ kinds: ["event"], name: "later", last: 0, waitMs: 100_000 });
  const hanging = failure(app.call("hang", {}, { timeoutMs: 100_000 }));
  await app.waitForEvent("hanging", { since: 0 });
  await app.call("echo");
  await daemon.restart(signal);
  expect((await hanging).details).toMatchObject({ sent: true });
  await daemon.ready("probe");
  await post(app, "later", 7);
  expect([(await waited).payload, await calledAndWaited]).toMatchObject([
    7,
    { result: { n: 1 }, event: { payload: 7 } },
  ]);
  expect((await page).entries).toMatchObject([{ name: "later", payload: 7 }]);
  expect((await app.events({ name: "hanging" })).events).toHaveLength(1);
});

test("calls that share a write are not sent again when the daemon dies part of the way through it", async () => {
  const stateDir = mkdtempSync(join(tmpdir(), "appduct-js-"));
  let calls = 0;
  const dying = createServer((socket) => {
    const lines = createInterface(socket).on("error", () => undefined);
    lines.on("line", (line) => {
      const { id, method } = JSON.parse(line);
      if (method !== "tools.call") socket.write(`${JSON.stringify({ id, result: { sessionId: "one" } })}\n`);
      else if (++calls >= 3) socket.destroy();
    });
  }).listen(join(stateDir, "daemon.sock"));
  onTestFinished(() => rmSync(stateDir, { recursive: true }));
  onTestFinished(() => void dying.close());
  const app = await connect(undefined, { stateDir });
  const args = { text: "x".repeat(900_000) };
  const errors = await Promise.all(Array.from({ length: 8 }, () => failure(app.call("pay", args))));
  expect([calls, errors[1]!.details]).toEqual([3, { sent: true }]);
});

test("expectEvent and expectEvents see only their action's events, in order, whatever follows them", async () => {
  const { app } = await start({ eventBufferSize: 16 });
  const posting = (names: string) => async () => {
    for (const name of names) await post(app, name, names);
  };
  await post(app, "a", "earlier");
  expect((await app.expectEvent("a", posting("xa"))).payload).toBe("xa");
  expect(await app.expectEvents(["a", "b", "a"], posting("baxba"))).toMatchObject([{ seq: 5 }, { seq: 7 }, { seq: 8 }]);

  const disorder = await failure(app.expectEvents(["a", "b"], posting("ba"), { timeoutMs: 200 }));
  expect(disorder).toMatchObject({ type: "tool_timeout", details: { matched: [{ name: "a" }] } });
  expect(disorder.message).toContain("Only 1 of 2");
  const own = new Error("The action's own.");
  expect(await failure(app.expectEvent("a", () => Promise.reject(own)))).toBe(own);
  expect((await app.expectEvent("a", () => posting("a")().then(() => flood(app, 200)))).payload).toBe("a");
});

test("expectNoEvent passes only when it is certain", async () => {
  const { app, child } = await start({ eventBufferSize: 16 });
  const without = (name: string, action: () => unknown) => app.expectNoEvent(name, action, { timeoutMs: 20 });
  const typeOf = async (...given: Parameters<typeof without>) => (await failure(without(...given))).type;
  await post(app, "checkout_completed", { orderId: "earlier" });
  await without("checkout_*", () => post(app, "tick"));
  expect((await failure(app.expectNoEvent("checkout_*"))).message).toContain('{"orderId":"earlier"}');
  expect(await typeOf("tick", () => post(app, "tick"))).toBe("unexpected_event");
  expect(await typeOf("chekout_*", () => undefined)).toBe("undeclared_event");
  expect(await typeOf("checkout_*", () => flood(app, 200))).toBe("event_gap");
  await without("checkout_*", () => app.call("dispose"));
  const crash = async () => {
    await child.stop("SIGKILL");
    await expect.poll(() => app.session()).toMatchObject({ state: "suspended" });
  };
  expect(await typeOf("tick", crash)).toBe("event_gap");
});

test("it starts a daemon, and has the command make a link", async () => {
  const stateDir = mkdtempSync(join(tmpdir(), "appduct-js-"));
  const config = { wssPort: 0, wssHost: "127.0.0.1", advertisedIp: "127.0.0.1" };
  writeFileSync(join(stateDir, "config.json"), JSON.stringify(config), { mode: 0o600 });
  vi.stubEnv("PATH", dirname(APPDUCT) + delimiter + process.env.PATH);
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await runChild(APPDUCT, ["daemon", "stop", "--state-dir", stateDir]);
    rmSync(stateDir, { recursive: true });
  });
  expect(await Promise.all([sessions({ stateDir }), sessions({ stateDir })])).toEqual([[], []]);
  expect((await failure(link({ stateDir, scheme: "shop", ttlSeconds: -1 }))).message).toContain("ttl");
  const invitation = await link({ stateDir, scheme: "shop", alias: "till" });
  startChild(process.execPath, ["node-probe.mjs"], { cwd, env: { LINK: invitation.deepLink } });
  const app = await waitForSession(invitation, { timeoutMs: 90_000 });
  expect([app.alias, await app.call("echo", { a: 1 })]).toEqual(["till", { a: 1 }]);

  // The packed client, in a script that ends without closing it.
  const script = 'import { connect } from "appduct/client"; console.log((await connect()).alias)';
  const env = { APPDUCT_STATE_DIR: stateDir };
  const ran = await runChild(process.execPath, ["--input-type=module", "--eval", script], { cwd, env });
  expect(ran).toEqual({ code: 0, stdout: "till\n", stderr: "" });
});
