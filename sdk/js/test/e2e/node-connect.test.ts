// What `connect()` with no link does where the daemon is absent, frozen or not wanted.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { APPDUCT, startChild } from "../support/child";
import { Daemon } from "../support/daemon";

const NOT_CONNECTED = /^\[appduct\] Not connected yet, and still trying in the background\. .+\n$/;
const UNTIL_STDIN_ENDS = 'await new Promise((resolve) => process.stdin.on("end", resolve).resume());';

function start(body: string, env: NodeJS.ProcessEnv) {
  const script = `import { configure, connect, disconnect, getState, postEvent } from "appduct";\n${body}`;
  return startChild(process.execPath, ["--input-type=module", "--eval", script], { cwd: inject("projectDir"), env });
}

const startWith = (daemon: Daemon, body: string, env = {}) => start(body, { APPDUCT_STATE_DIR: daemon.dir, ...env });

const expectActive = (daemon: Daemon) =>
  expect.poll(() => daemon.request("sessions.list")).toMatchObject([{ state: "active" }]);

describe("with a frozen daemon", () => {
  test("a program that awaits it goes on, is told once, and connects later", async () => {
    const daemon = await Daemon.start();
    let app!: ReturnType<typeof start>;
    await daemon.stalled(() => {
      app = startWith(daemon, `console.log(await connect(), await connect(), getState()); ${UNTIL_STDIN_ENDS}`);
      return expect.poll(() => app.stdout).toBe("false false connecting\n");
    });
    await expectActive(daemon);
    expect(app.stderr).toMatch(NOT_CONNECTED);
  });

  test.each(["connect();", "connect().catch(console.error);"])("%s ends before it would be told", async (body) => {
    const daemon = await Daemon.start();
    await daemon.stalled(async () => {
      const app = startWith(daemon, body);
      expect([await app.exited, app.stderr]).toEqual([0, ""]);
    });
  });

  test.each([
    ["a backlog", 'for (let i = 0; i < 150; i++) postEvent("big", "x".repeat(100_000));'],
    ["disconnect()", "disconnect();"],
  ])("%s does not hold up the exit", async (_, ending) => {
    const daemon = await Daemon.start({ keepaliveIntervalSeconds: 300 });
    const lateBy = ending.startsWith("disconnect") ? 2500 : 30_000;
    const watchdog = `setTimeout(() => process.exit(9), ${lateBy}).unref();`;
    const app = startWith(daemon, `await connect(); ${UNTIL_STDIN_ENDS} ${watchdog} ${ending}`);
    await expectActive(daemon);
    await daemon.stalled(async () => {
      app.stdin.end();
      expect(await app.exited).toBe(0);
    });
  });
});

test("with no daemon, a program is told why once, and connects when one comes", async () => {
  const daemon = await Daemon.start();
  await daemon.stop("SIGTERM");
  const app = startWith(daemon, `console.log(await connect()); ${UNTIL_STDIN_ENDS}`);
  await expect.poll(() => app.stdout).toBe("false\n");
  await daemon.run();
  await expectActive(daemon);
  expect(app.stderr).toMatch(NOT_CONNECTED);
  expect(app.stderr).toContain("No daemon is running");
});

test("it waits longer for a daemon that it is starting", async () => {
  const daemon = await Daemon.start();
  await daemon.stop("SIGTERM");
  writeFileSync(join(daemon.dir, "config.json"), '{"wssPort": 0, "wssHost": "127.0.0.1"}');
  writeFileSync(join(daemon.dir, "appduct"), `#!/bin/sh\nsleep 2.5\nexec "${APPDUCT}" "$@"\n`, { mode: 0o755 });
  onTestFinished(() => daemon.request("daemon.shutdown").catch(() => undefined));
  const app = startWith(daemon, "console.log(await connect());", { PATH: `${daemon.dir}:${process.env.PATH}` });
  expect([await app.exited, app.stdout, app.stderr]).toEqual([0, "true\n", ""]);
});

test("a program that is busy for longer than the wait still connects", async () => {
  const busy = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2500);";
  const app = startWith(await Daemon.start(), `const active = connect(); ${busy} console.log(await active);`);
  expect([await app.exited, app.stdout, app.stderr]).toEqual([0, "true\n", ""]);
});

test("a link takes over from a connect() that is still trying, and keeps the program alive", async () => {
  const daemon = await Daemon.start();
  const env = { APPDUCT_SOCKET: join(daemon.dir, "nobody.sock"), LINK: (await daemon.link("web")).url };
  const app = start("await connect(); console.log(await connect(process.env.LINK));", env);
  await expect.poll(() => app.stdout).toBe("true\n");
  await expectActive(daemon);
});

describe("where nobody uses appduct", () => {
  /** Runs a program in an empty home, beside an `appduct` command that only notes that it was run. */
  async function run(body: string, env = {}, { hasStateDir = false } = {}) {
    const home = mkdtempSync(join(tmpdir(), "appduct-js-"));
    onTestFinished(() => rmSync(home, { recursive: true }));
    writeFileSync(join(home, "appduct"), '#!/bin/sh\n: > "$HOME/started"\n', { mode: 0o755 });
    if (hasStateDir) mkdirSync(join(home, ".appduct"), { mode: 0o700 });
    const bare = { HOME: home, PATH: `${home}:${dirname(process.execPath)}`, APPDUCT_STATE_DIR: undefined };
    const app = start(body, { ...bare, APPDUCT_SOCKET: undefined, APPDUCT: undefined, ...env });
    expect(await app.exited).toBe(0);
    return { stdout: app.stdout, stderr: app.stderr, made: readdirSync(home).filter((name) => name !== "appduct") };
  }

  test.each([{}, { APPDUCT }, { NODE_ENV: "staging" }])("%j creates nothing, and logs one line", async (env) => {
    expect(await run('console.log(await connect(), await connect()); postEvent("undeclared");', env)).toEqual({
      stdout: "false false\n",
      stderr: expect.stringMatching(/^\[appduct\] Not connecting.*APPDUCT=on\.\n$/),
      made: [],
    });
  });

  test.each<[string, object, boolean?]>([
    ["await connect()", {}, true],
    ["await connect()", { APPDUCT: "on" }],
    ["await connect()", { NODE_ENV: "development" }],
    ["await connect()", { APPDUCT_STATE_DIR: "~/named" }],
    ['await connect({ stateDir: "~/named" })', {}],
    ["await connect({ dev: true })", {}],
    [`configure({ pins: ["sha256/${"A".repeat(43)}="] }); await connect()`, {}],
  ])("%s with %j starts a daemon (a state directory: %s)", async (body, env, hasStateDir) => {
    expect((await run(body, env, { hasStateDir })).made).toContain("started");
  });

  test("dev: false stays away from a daemon, and says nothing", async () => {
    const outcome = await run("console.log(await connect({ dev: false }))", { APPDUCT: "on" });
    expect(outcome).toEqual({ stdout: "false\n", stderr: "", made: [] });
  });
});

test("APPDUCT=off overrides a named directory, development and a link", async () => {
  const daemon = await Daemon.start();
  const env = { APPDUCT: "off", NODE_ENV: "development", LINK: (await daemon.link("web")).url };
  const body = "console.log(await connect({ dev: true }), await connect(process.env.LINK), getState());";
  const app = startWith(daemon, body, env);
  expect([await app.exited, app.stdout, app.stderr]).toEqual([0, "false false inert\n", ""]);
});
