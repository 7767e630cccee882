import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { bundle } from "../support/bundle";
import { APPDUCT, runChild, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { hostSuite, ORDER_PLACED } from "../support/host-suite";
import { relaunchTrial } from "../support/relaunches";

const OTHER_PIN = `sha256/${"A".repeat(43)}=`;

function startProbe(link: string, { pins = [] as string[], flags = [] as string[], env = {} } = {}) {
  const script = `
    import "./probe.mjs";
    import { configure, connect, getState } from "appduct";
    configure({ pins: ${JSON.stringify(pins)} });
    console.log(await connect(process.env.LINK), getState());`;
  const options = { cwd: inject("projectDir"), env: { ...env, LINK: link } };
  return startChild(process.execPath, [...flags, "--input-type=module", "--eval", script], options);
}

describe.each(["native", "web"] as const)("on the %s listener", (transport) => {
  hostSuite(transport, ({ url }) => {
    const probe = startProbe(url);
    return () => probe.stderr;
  });
});

test("a wrong pin is reported, and the token is left unspent", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const wrongInLink = startProbe(link.url.replace(/pin=.*/, `pin=${OTHER_PIN}`));
  const wrongInApp = startProbe(link.url, { pins: [OTHER_PIN] });
  for (const probe of [wrongInLink, wrongInApp]) {
    expect([await probe.exited, probe.stdout]).toEqual([0, "false closed\n"]);
    expect(probe.stderr).toMatch(/^pin_mismatch: /);
  }
  startProbe(link.url, { pins: [OTHER_PIN, link.pin] });
  expect(await daemon.ready(link.sessionId)).toMatchObject({ alias: "node" });
});

test("production is inert, and once opted in needs its own pins and gives no warnings", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const env = { NODE_ENV: "production" };
  const flags = ["--conditions=appduct-live"];

  const inert = startProbe(link.url, { env, pins: [link.pin] });
  expect([await inert.exited, inert.stdout, inert.stderr]).toEqual([0, "false inert\n", ""]);
  const unpinned = startProbe(link.url, { env, flags });
  expect([await unpinned.exited, unpinned.stderr]).toEqual([0, expect.stringMatching(/^untrusted_link: /)]);

  const live = startProbe(link.url, { env, flags, pins: [link.pin] });
  await daemon.ready(link.sessionId);
  await daemon.call("post", { name: "undeclared" });
  await live.stop();
  expect([(await daemon.request("events.since")).events.length, live.stderr]).toEqual([1, ""]);
});

test("a result nested too deeply for the daemon fails the call, not the session", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("web");
  startProbe(link.url);
  await daemon.ready(link.sessionId);
  expect(await daemon.call("nest", { depth: 500 })).toHaveLength(1);
  await expect(daemon.call("nest", { depth: 1500 })).rejects.toThrow("tool_serialization_error");
  expect(await daemon.call("echo")).toEqual({});
});

test("make sample runs the shop until it is stopped", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const make = startChild("make", ["sample", `LINK=${link.url}`]);
  await daemon.ready(link.sessionId);
  expect(await daemon.checkOut()).toMatchObject(ORDER_PLACED);
  expect(await daemon.checkOut()).toMatchObject({ name: "checkout_failed" });
  expect(await daemon.call("add_item", { sku: "B2" })).toEqual({ totalCents: 1200 });
  await make.stop();
  expect(make.stdout).toContain("Session: closed");
});

describe("with no link", () => {
  const project = inject("projectDir");

  function startProgram(daemon: Daemon, args: string[], env = {}, cwd = project) {
    return startChild(process.execPath, args, { cwd, env: { APPDUCT_STATE_DIR: daemon.dir, ...env } });
  }

  function startScript(daemon: Daemon, body: string) {
    const imports = 'import { configure, connect, postEvent } from "appduct";';
    return startProgram(daemon, ["--input-type=module", "--eval", `${imports}\n${body}`]);
  }

  const sessions = (daemon: Daemon) => expect.poll(() => daemon.request("sessions.list"));

  test("20 relaunches, from any directory, are one session", { timeout: 300_000 }, async () => {
    const daemon = await Daemon.start();
    let app = startProgram(daemon, ["node-probe.mjs"]);
    await sessions(daemon).toMatchObject([{ state: "active", alias: "node" }]);
    await relaunchTrial(daemon, async (clean) => {
      await app.stop(clean ? "SIGTERM" : "SIGKILL");
      app = startProgram(daemon, [join(project, "node-probe.mjs")], {}, clean ? "/" : join(project, "sample"));
    });
  });

  test("two workers under one alias get a session each", async () => {
    const daemon = await Daemon.start();
    for (let worker = 0; worker < 2; worker++) startProgram(daemon, ["node-probe.mjs"], { ALIAS: "api" });
    await sessions(daemon).toMatchObject([{ state: "active" }, { state: "active" }]);
    expect((await daemon.request("sessions.list")).map(({ alias }: any) => alias).sort()).toEqual(["api", "api-2"]);
  });

  test("the session outlives a kill of the daemon, and a revocation is final", async () => {
    const daemon = await Daemon.start();
    const app = startProgram(daemon, ["node-probe.mjs"]);
    await sessions(daemon).toMatchObject([{ state: "active" }]);
    await daemon.call("post_many", { count: 300, perSecond: 200 });
    await daemon.restart("SIGKILL");
    expect((await daemon.eventsUpTo({ payload: { n: 300 } })).events).toHaveLength(300);
    await sessions(daemon).toMatchObject([{ run: 1 }]);
    await daemon.request("sessions.revoke");
    await expect.poll(() => app.stderr).toMatch(/^session_closed: .*revoked/);
  });

  test.each<[string, string, number]>([
    ["a natural end", "", 0],
    ["process.exit", "process.exit(3);", 3],
    ["an uncaught error", 'throw new Error("x");', 1],
    [
      "a signal that the program handles",
      'const work = setInterval(() => {}, 1000); process.on("SIGTERM", () => clearInterval(work)); process.kill(process.pid);',
      0,
    ],
    [
      "a signal that a sole listener raises again",
      `setInterval(() => {}, 1000);
       process.on("SIGHUP", function again() {
         if (process.listenerCount("SIGHUP") === 1) process.off("SIGHUP", again), process.exit(9);
       });
       process.kill(process.pid, "SIGHUP");`,
      9,
    ],
  ])("%s is app_closed, with every event and its own exit status", async (_, ending, status) => {
    const daemon = await Daemon.start();
    const app = startScript(
      daemon,
      `postEvent("early");
       await connect();
       process.on("exit", () => postEvent("exit"));
       await null;
       for (let i = 0; i < 100; i++) postEvent("late");
       ${ending}`,
    );
    expect(await app.exited).toBe(status);
    await sessions(daemon).toMatchObject([{ suspendReason: "app_closed", latestSeq: 102 }]);
  });

  test("a run that a signal kills keeps its events, and is reported as interrupted", async () => {
    const daemon = await Daemon.start();
    const body =
      'await connect(); postEvent("last"); setInterval(() => {}, 1000); process.kill(process.pid, "SIGINT");';
    expect(await startScript(daemon, body).exited).toBe(null);
    await expect
      .poll(() => daemon.request("events.since"))
      .toMatchObject({ events: [{ seq: 1 }], interruptedAfter: 1 });
  });

  test("a signal that comes as the session ends still ends the program", async () => {
    const body = `const { disconnect } = await import("appduct");
      await connect();
      setTimeout(() => process.exit(7), 5000);
      process.kill(process.pid);
      disconnect();`;
    expect(await startScript(await Daemon.start(), body).exited).toBe(null);
  });

  test.each([true, false])(
    "a natural end is app_closed, after a burst that no socket holds (pinned: %s)",
    async (isPinned) => {
      const daemon = await Daemon.start();
      const { pinnedKeys } = await daemon.request("daemon.status");
      const body = `configure({ pins: ${JSON.stringify(isPinned ? pinnedKeys : [])} });
      console.warn = () => {};
      await connect();
      for (let i = 0; i < 100_000; i++) postEvent("tick", i);`;
      expect(await startScript(daemon, body).exited).toBe(0);
      await sessions(daemon).toMatchObject([{ suspendReason: "app_closed", latestSeq: 100_000 }]);
    },
  );

  test("it starts a daemon, and does not undo a stop", async () => {
    const daemon = await Daemon.start();
    await daemon.stop("SIGTERM");
    writeFileSync(join(daemon.dir, "config.json"), '{"wssPort": 0}');
    const stop = () => runChild(APPDUCT, ["daemon", "stop", "--state-dir", daemon.dir]);
    onTestFinished(() => daemon.request("daemon.shutdown").catch(() => undefined));
    const env = { PATH: `${dirname(APPDUCT)}:${process.env.PATH}` };
    startProgram(daemon, ["node-probe.mjs"], env);
    await sessions(daemon).toMatchObject([{ state: "active" }]);
    await stop();
    // The app's first retries come sooner than a daemon can start, so one that it started would win.
    await daemon.run({ autoSpawn: true });
    await sessions(daemon).toMatchObject([{ state: "active" }]);
    expect(await daemon.request("daemon.hello")).toMatchObject({ onDemand: false });
  });

  test.each([
    ["", "connect_failed", "No daemon is running"],
    ["{ statedir: 'x' }", "invalid_link", "stateDir"],
  ])("connect(%s) with no daemon gives %s, and the program ends", async (options, code, cause) => {
    const daemon = await Daemon.start();
    await daemon.stop("SIGTERM");
    const listen = '(await import("appduct")).onError((error) => console.log(error.code, error.message));';
    const app = startScript(daemon, `${listen} console.log(await connect(${options}));`);
    expect([await app.exited, app.stdout]).toEqual([0, expect.stringMatching(`^${code} .*${cause}.*\nfalse\n$`)]);
  });

  test("two bundled copies are one client", async () => {
    const daemon = await Daemon.start();
    mkdirSync(join(project, "copies"), { recursive: true });
    writeFileSync(join(project, "copies/entry.js"), 'module.exports = require("appduct");');
    const copy = await bundle("copies/entry.js", { platform: "node" });
    for (const name of ["a", "b"]) writeFileSync(join(project, `copies/${name}.cjs`), copy);
    const script = 'require("./copies/a.cjs").connect().then(() => require("./copies/b.cjs").postEvent("routed"));';
    startProgram(daemon, ["--eval", script]);
    await daemon.eventsUpTo({ name: "routed" });
  });
});
