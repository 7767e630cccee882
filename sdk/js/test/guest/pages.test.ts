// Opens each app of pages/ from a Vite dev server with and without the plugin, and expects the same console, errors,
// text and requests. An app is over when it logs "done".
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Browser } from "playwright-core";
import { beforeAll, expect, inject, onTestFinished, test, vi } from "vitest";
import { launchChromium } from "../support/browser";
import { cleanUpAfterAll, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { appsIn, expectLogs, startApi, type App } from "./apps";

const LIBRARIES = ["@sveltejs", "@vitejs", "mobx", "react", "react-dom", "solid-js", "svelte", "vite", "vue"];

const cleanUp = cleanUpAfterAll();
const dir = join(inject("projectDir"), "guest-pages");
let daemon: Daemon, api: Awaited<ReturnType<typeof startApi>>, browser: Browser, alone: string, joined: string;

async function serve(mode: "alone" | "joined"): Promise<string> {
  const env = { APPDUCT_STATE_DIR: daemon.dir, NO_COLOR: "1", VITEST: undefined, CI: undefined };
  const args = ["node_modules/vite/bin/vite.js", "--mode", mode, "--host", "127.0.0.1", "--port", "0"];
  const server = startChild(process.execPath, args, { cwd: dir, env, cleanUp });
  await vi.waitFor(() => expect(server.stdout + server.stderr).toMatch(/Local: +http\S+\n/), 60_000);
  return /Local: +(http\S+)/.exec(server.stdout)![1]!;
}

beforeAll(async () => {
  cpSync("test/guest/site", dir, { recursive: true });
  cpSync("test/guest/pages", join(dir, "pages"), { recursive: true });
  mkdirSync(join(dir, "node_modules"));
  for (const name of LIBRARIES) symlinkSync(resolve("node_modules", name), join(dir, "node_modules", name));
  [daemon, api, browser] = [await Daemon.start({}, cleanUp), await startApi(cleanUp), await launchChromium()];
  cleanUp(() => browser.close());
  [alone, joined] = await Promise.all([serve("alone"), serve("joined")]);
});

async function visit(origin: string, { file }: App) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const [said, errors]: [string[], string[]] = [[], []];
  page.on("console", (message) => {
    // Vite's own lines come whenever its socket opens, and the browser's whenever a request ends.
    if (!/^\[vite\]|^Failed to load resource/.test(message.text())) said.push(`${message.type()}: ${message.text()}`);
  });
  page.on("pageerror", (error) => errors.push(String(error)));
  await page.goto(`${origin}?app=${file}&api=${api.url}`);
  await expect.poll(() => [...said, ...errors]).toContain("log: done");
  // Each server has its own port, and its own directory for libraries.
  const printed = said.map((line) => line.replace(/http:\/\/127\.0\.0\.1:\d+\S*/g, "<url>"));
  return { printed, errors, text: await page.innerText("body"), requests: api.take() };
}

test.for(appsIn("pages"))("$file", async (app) => {
  const expected = await visit(alone, app);
  expect(await visit(joined, app)).toEqual(expected);
  await expect.poll(() => daemon.apps()).toMatchObject([{ state: "active" }]);
  const [{ sessionId }] = await daemon.apps();
  onTestFinished(() => daemon.request("sessions.revoke", { selector: sessionId }));
  await expectLogs(daemon, sessionId, app);
});

test("an error in an inline script does not have its page downloaded again", async () => {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const asked: string[] = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.goto(`${joined}inline.html?order=7#total`);
  await expect.poll(() => daemon.apps()).toMatchObject([{ state: "active" }]);
  const [{ sessionId }] = await daemon.apps();
  await page.click("button");
  await expectLogs(daemon, sessionId, { file: "inline.html", ends: "0", logs: ["declined"] });
  expect(asked.filter((url) => url.includes("inline.html"))).toHaveLength(1);
});
