// Real test runners, on the packed package.
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, join, resolve } from "node:path";
import { beforeAll, expect, inject, onTestFinished, test } from "vitest";
import { findChromium } from "../support/browser";
import { bundle } from "../support/bundle";
import { runChild, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { freePort } from "../support/project";
import { isQuick } from "../support/quick";

const REPEATS = isQuick ? 2 : 20;
const LONG = { timeout: 900_000 };
const project = inject("projectDir");
const [example, runners] = [join(project, "example"), join(project, "runners")];

function run(cwd: string, [program, ...args]: string[], daemon?: Daemon, env = {}) {
  const inner = { VITEST: undefined, NO_COLOR: "1", CHROMIUM: findChromium(), APPDUCT_STATE_DIR: daemon?.dir ?? cwd };
  const PATH = [join(project, "node_modules/.bin"), resolve("node_modules/.bin"), process.env.PATH].join(delimiter);
  return runChild(program!, args, { cwd, env: { ...inner, PATH, ...env } });
}

async function pass(...given: Parameters<typeof run>): Promise<string> {
  const { code, stdout, stderr } = await run(...given);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

const compile = (...files: string[]) =>
  pass(runners, ["tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node", ...files]);

async function startApi(daemon: Daemon): Promise<string> {
  const PORT = String(await freePort());
  startChild(process.execPath, ["api.mjs"], { cwd: runners, env: { APPDUCT_STATE_DIR: daemon.dir, PORT } });
  await daemon.request("sessions.wait", { selector: "api", mayBeNew: true, timeoutMs: 90_000 });
  return `http://127.0.0.1:${PORT}`;
}

beforeAll(() => {
  cpSync("example", example, { recursive: true });
  cpSync("test/projects/runners", runners, { recursive: true });
});

test(
  `the Playwright example passes ${REPEATS} times, with Vite's plugin, and leaves only its server's session`,
  LONG,
  async () => {
    const daemon = await Daemon.start();
    const command = ["playwright", "test", `--repeat-each=${REPEATS}`, "--reporter=line", "--timeout=120000"];
    const output = await pass(example, command, daemon, { PORT: await freePort() });
    expect(output).toContain("using 2 workers");
    expect(output).toContain(`${2 * REPEATS} passed`);
    expect(await daemon.request("daemon.status")).toMatchObject({ sessions: [{ serves: true }], pendingLinks: 0 });
  },
);

test(`the Vitest example passes ${REPEATS} times`, LONG, async () => {
  const daemon = await Daemon.start();
  for (let count = 0; count < REPEATS; count++) {
    expect(await pass(example, ["vitest", "run"], daemon)).toContain("3 passed (3)");
  }
});

test("the example and the docs compile, with the example's declarations", async () => {
  const page = readFileSync("../../docs/2-guides/javascript-testing.md", "utf8");
  const snippets = Array.from(page.matchAll(/```ts\n([^]*?)```/g), (match) => match[1]!);
  expect(snippets.length).toBeGreaterThan(3);
  snippets.forEach((code, index) => writeFileSync(join(example, `snippet${index}.ts`), code));
  await pass(example, ["tsc"]);
});

test("the fixture, with no plugin, and its report of a failure", LONG, async () => {
  const daemon = await Daemon.start();
  const script = await bundle("runners/page.js", { conditions: ["development"] });
  const server = createServer(({ url }, response) => {
    response.setHeader("content-type", url === "/page.js" ? "text/javascript" : "text/html");
    response.end(url === "/page.js" ? script : '<button>Save</button><script src="/page.js"></script>');
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const ORIGIN = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const API = await startApi(daemon);
  await fetch(`${API}/earlier`);

  const { stdout } = await run(runners, ["playwright", "test", "--reporter=json"], daemon, { ORIGIN, API });
  const results = JSON.parse(stdout).suites[0].specs.map((spec: any) => ({ ...spec, ...spec.tests[0].results[0] }));
  const failures = results.filter((result: any) => result.status !== "passed");
  expect(failures.map(({ title, error }: any) => (title.startsWith("FAILS") ? title : [title, error.stack]))).toEqual([
    "FAILS",
    "FAILS of an uncaught error",
  ]);
  expect(results).toHaveLength(12);

  const [{ error, attachments }, uncaught] = failures;
  expect(uncaught.error.message).toContain("1 uncaught error(s). The first: no total");
  const attached = (name: string) => Buffer.from(attachments.find((each: any) => each.name === name).body, "base64");
  const lines = readFileSync(error.location.file, "utf8").split("\n");
  expect(lines[error.location.line - 1]).toContain('waitForEvent("never"');
  const report = String(attached("appduct timeline"));
  expect(report.split("\n").filter((line) => !/^api .* line \d+$/.test(line))).toEqual([
    "53 earlier entries are left out.",
    'page  event  page_loaded  ""',
    expect.stringMatching(/^page {2}event {2}saved .*1011 bytes in all\)$/),
    expect.stringMatching(/^page {2}event {2}deleted/),
    'page  call  address {}  ok  ""',
    "page  log  error  log  The disk is full.",
    expect.stringMatching(/^api {2}log {2}error {2}request.served {2}GET \/chatter 500/),
    "api  log  error  console  Error: no /stock",
    expect.stringMatching(/^ {4}at .*api\.mjs:\d+/),
    expect.stringContaining("GET /stock 500"),
  ]);
  expect(report).not.toContain("\u001b");
  expect(error.message).toMatch(/logged problems \(errors: 1, warnings: 0\).*\n.*The disk is full/);
  expect(await daemon.request("daemon.status")).toMatchObject({ sessions: [{ alias: "api" }], pendingLinks: 0 });
});

test("the fixture makes the state directory before any hook or test", async () => {
  const env = { SPEC: "state-dir.spec.js", HOME: runners, APPDUCT_STATE_DIR: undefined };
  expect(await pass(runners, ["playwright", "test"], undefined, env)).toContain("mode 40700");
});

test("appduct/testing, in Vitest", async () => {
  expect(await pass(runners, ["vitest", "run", "harness"])).toContain("9 passed (9)");
});

test("the overloads, with no declarations", () => compile("untyped.mts"));

test("appduct-types writes declarations that check names, args and payloads", LONG, async () => {
  const daemon = await Daemon.start();
  const types = (...args: string[]) => run(runners, ["appduct-types", ...args], daemon);
  expect(await types()).toMatchObject({ code: 1, stderr: expect.stringContaining("no_session") });
  startChild(process.execPath, ["schemas.mjs"], { cwd: runners, env: { APPDUCT_STATE_DIR: daemon.dir } });
  await daemon.request("sessions.wait", { timeoutMs: 90_000 });

  expect(await types()).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Wrote 3 tool/) });
  await startApi(daemon);
  expect(await types("api", "api")).toMatchObject({ code: 1, stderr: expect.stringContaining("named twice") });
  expect(await types("node", "api")).toMatchObject({ code: 0 });
  const file = join(runners, "appduct-app.d.ts");
  const text = readFileSync(file, "utf8");
  // As a source file, since skipLibCheck would pass over its mistakes.
  writeFileSync(join(runners, "declared.mts"), text);
  await compile("typed.mts", "declared.mts");

  writeFileSync(file, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(await types("node", "api", "--check")).toMatchObject({ code: 0 });
  writeFileSync(file, text.replace("total", "sum"));
  expect(await types("node", "api", "--check")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("out of date"),
  });
  expect(await types("node", "--out", "page.js")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("left alone"),
  });
});
