import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { answerToHost, expectClean, expectOneSession, expectOneSessionAllDay, open } from "../support/dev-pages";
import {
  expectEveryFaultOfAPage,
  expectNothingObserved,
  frameOf,
  openFaulty,
  plantFaults,
  serveFaulty,
} from "../support/faults";
import {
  expectDeletionsFollowed,
  expectModulesSettled,
  expectSwitchedOff,
  expectToolsFile,
  WRAPPED_HANDLER,
} from "../support/plugins";
import { Project, type Command } from "../support/project";
import { dialRelay } from "../support/relay-client";
import { servedPaths } from "../support/servers";

vi.setConfig({ testTimeout: 600_000 });

const project = new Project("vite");
const vite: Command = (port) => ["vite", "--port", port, "--strictPort"];

test("a page stays one session", () => expectOneSessionAllDay(project, vite, "vite-shop"));

test("a page that imports nothing connects, over https and under a base, through an edit of the config", async () => {
  const [key, cert] = [join(project.dir, "key.pem"), join(project.dir, "cert.pem")];
  const subject = ["-subj", "/CN=localhost", "-keyout", key, "-out", cert];
  expect((await runChild("openssl", ["req", "-x509", "-newkey", "rsa:2048", "-nodes", ...subject])).code).toBe(0);
  project.edit("vite.config.mjs", "server: {", `base: "/shop/", server: { https: ${JSON.stringify({ key, cert })},`);
  writeFileSync(join(project.dir, "main.jsx"), "");
  const daemon = await Daemon.start();
  const { port, output } = await project.serve(daemon, vite);
  await open(`https://localhost:${port}/shop/`);
  await expectOneSession(daemon, { alias: "vite-shop", run: 1 });
  project.edit("vite.config.mjs", "base:", "clearScreen: false, base:");
  await expect.poll(output).toContain("server restarted");
  await expectOneSession(daemon, { alias: "vite-shop" });
  // These come over HTTP/2.
  expect(await servedPaths(daemon, "vite-shop-server")).toEqual(["/shop/"]);
});

test("a configured model wins, and Vite's allowedHosts hold", async () => {
  project.edit(
    "main.jsx",
    "createRoot(",
    'import { configure } from "appduct";\nconfigure({ device: { model: "Till" } });\ncreateRoot(',
  );
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, vite);
  await open(server.origin);
  await expectOneSession(daemon, { alias: "till" });
  expect(await answerToHost(server.port, "othershop.test")).toContain("403");
  expect(await answerToHost(server.port, "a.shop.test")).toBe("1013 peer_not_allowed");
  await expect.poll(server.output).toMatch(/appduct sessions allow \S+@a.shop.test/);
});

test("inside another server, beside the app's own WebSockets, it connects through a restart", async () => {
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, (port) => ["node", "server.mjs", port]);
  const page = await open(server.origin);
  await expectOneSession(daemon, { alias: "vite-shop", run: 1 });
  const chat = 'new Promise((heard) => (new WebSocket("/chat").onmessage = ({ data }) => heard(data)))';
  expect(await page.evaluate(chat)).toBe("hello");
  project.edit("vite.config.mjs", "plugins:", "clearScreen: false, plugins:");
  await expectOneSession(daemon, { alias: "vite-shop", run: 2 });
});

const neighbours = (daemon: Daemon, origin: string, env = {}) =>
  project.serve(daemon, (port) => ["node", "neighbours.mjs", port, origin], { env });

test("a backend's page and a proxy's connect, and a page that has not read Vite's scripts does not", async () => {
  const { daemon, server } = await serveFaulty(project, vite);
  const { origin } = await neighbours(daemon, server.origin);
  for (const [index, path] of ["/backend", "/"].entries()) {
    const page = await openFaulty(daemon, origin + path);
    await expectOneSession(daemon, { alias: "vite-shop", run: index + 1 });
    const { problems } = await daemon.request("tools.call", { name: "warn", args: {} });
    expect(problems.lines.join()).toMatch(frameOf("low stock"));
    await page.close();
    await expectOneSession(daemon, { state: "suspended" });
  }
  expect(server.output()).not.toContain("[appduct]");
  expect((await dialRelay(server.port, {}, { origin })).answer).toContain("403");

  await open((await neighbours(daemon, server.origin, { NO_SOCKETS: "1" })).origin);
  await expect.poll(server.output).toContain("set `ws: true`");
});

test("with bundledDev, the app works and the terminal names the relay", async () => {
  project.edit("vite.config.mjs", "plugins:", "experimental: { bundledDev: true }, plugins:");
  const server = await project.serve(await Daemon.start(), vite);
  await (await open(server.origin)).getByText("edition 1").waitFor();
  expect(server.output()).toMatch(/bundledDev is on.*appduct relay/);
});

test("a hot update withdraws what it deletes", () => expectDeletionsFollowed(project, vite));

test("a build holds no tool, unless it keeps the live SDK", async () => {
  await project.run("vite", "build");
  await expectClean(project, "dist");
  project.edit("vite.config.mjs", "server:", 'resolve: { conditions: ["browser", "appduct-live"] }, server:');
  await project.run("vite", "build");
  for (const word of ["SECRET_PASSWORD", "SECRET_HOOK", "appduct-js-live-core"])
    expect(project.read("dist")).toContain(word);
});

test("without the plugin, the bundler drops the calls", async () => {
  project.edit("vite.config.mjs", ", appduct()", "");
  await project.run("vite", "build");
  // It cannot know that zod's calls do nothing else.
  expect(project.read("dist").match(/SECRET_\w+/g)).toEqual(["SECRET_SCHEMA"]);
});

test("Jest with jsdom gets the live SDK", () => project.run("jest", "--testMatch", "**/*.test.cjs"));

test("one MCP call shows a 500 and a rejection at its source line, and no secret shows anywhere", async () => {
  const { daemon, server, api } = await serveFaulty(project, vite);
  await openFaulty(daemon, server.origin);
  const answer = JSON.stringify(await daemon.mcp("appduct_call_tool", { name: "checkout", args: { api } }));
  expect(answer).toMatch(/POST \S+\/checkout\S* 500.*card processor is down/);
  expect(answer).toMatch(RegExp(`TypeError: Cannot read properties of undefined.*${frameOf("receipt.id").source}`));
  expect(Buffer.byteLength(answer)).toBeLessThan(2000);

  const cli = async (...args: string[]) => {
    const child = daemon.cli(...args);
    expect(await child.exited, child.stderr).toBe(0);
    return child.stdout + child.stderr;
  };
  const shown = [
    answer,
    await cli("tools", "call", "checkout", "--input", JSON.stringify({ api })),
    await cli("logs"),
    await cli("logs", "--json"),
    JSON.stringify(await daemon.mcp("appduct_logs")),
    JSON.stringify(await daemon.mcp("appduct_call_tool", { name: "store_user", args: {} })),
    JSON.stringify(await daemon.mcp("appduct_call_tool", { name: "store_user", args: { path: "token" } })),
  ];
  for (const text of shown) expect(text).toContain("[redacted]");
  await daemon.stop("SIGTERM");
  const files = readdirSync(daemon.dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1"));
  expect([...shown, ...stored, server.output()].join()).not.toContain("PLANTED");
});

test("every fault of a page is logged at its source line", () => expectEveryFaultOfAPage(project, vite));

test("the hook on the console is on its source map's ignore list", async () => {
  const { daemon, server } = await serveFaulty(project, vite);
  const page = await openFaulty(daemon, server.origin);
  const printed = page.waitForEvent("console", (message) => message.text() === "low stock");
  await daemon.call("warn");
  const script = (await printed).location().url;
  expect(script).toContain("appduct");
  const [, reference] = /sourceMappingURL=(\S+)\s*$/.exec(await (await fetch(script)).text())!;
  const map = await (await fetch(new URL(reference!, script))).json();
  expect(map.ignoreList).toEqual(map.sources.map((_: string, index: number) => index));
});

test("observe: false records nothing", async () => {
  project.edit("vite.config.mjs", "appduct()", "appduct({ observe: false })");
  await expectNothingObserved(project, vite);
});

test("a build holds nothing that observes", async () => {
  plantFaults(project);
  project.edit("App.jsx", "{ exposeStore, ", "{ exposeStore, observe, ");
  project.edit("App.jsx", "class Boundary", "observe();\nclass Boundary");
  await project.run("vite", "build");
  expect(project.read("dist")).toContain("no total");
  expect(project.read("dist").match(/log_batch|error\.rejection|sourceMappingURL|PLANTED/g)).toBeNull();
});

test("the file for tools is loaded, through its edits", () => expectToolsFile(project, vite));

test("APPDUCT=off adds nothing to the dev server", () => expectSwitchedOff(project, vite));

test("a build drops a module that only tools import, or stops", () =>
  expectModulesSettled(project, ["vite", "build"], "dist"));

test("a build does not stop for a file that is behind a guard", async () => {
  project.add({ "debug.js": WRAPPED_HANDLER });
  project.edit("main.jsx", "createRoot(", 'if (import.meta.env.DEV) import("./debug");\ncreateRoot(');
  await project.run("vite", "build");
  await expectClean(project, "dist");
});

test("a server's bundle has the inert SDK, though the config leaves the package out", async () => {
  project.add({ "render.js": 'import { getState } from "appduct";\nimport "./tools";\nconsole.log(getState());' });
  project.edit("vite.config.mjs", "server:", 'ssr: { external: ["appduct"] }, server:');
  await project.run("vite", "build", "--ssr", "render.js");
  expect(await runChild(process.execPath, ["dist/render.mjs"], { cwd: project.dir })).toMatchObject({
    stdout: "inert\n",
  });
  expect(project.read("dist")).not.toContain("SECRET");
});
