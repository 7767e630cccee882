import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test, vi } from "vitest";
import { Daemon } from "../support/daemon";
import { open, sessions } from "../support/dev-pages";
import { Project } from "../support/project";

vi.setConfig({ testTimeout: 600_000 });

const project = new Project("vite");
const KEY = "appduct:instance";
// It accepts no hot update, so each save reloads every tab.
const APP = `import { registerTool } from "appduct";
window.edition = 0;
window.started = [];
registerTool({ name: "which", description: "Names the tab.", handler: () => (started.push(1), location.search) });
`;

async function serve() {
  writeFileSync(join(project.dir, "main.jsx"), APP);
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, (port) => ["vite", "--port", port, "--strictPort"]);
  const call = async (selector: string, more = {}) =>
    (await daemon.request("tools.call", { selector, name: "which", args: {}, ...more })).result;
  const runOf = async (selector: string) => (await daemon.request("sessions.describe", { selector })).run;

  /** The session that `action` opens. */
  async function newSession(action: () => Promise<unknown>): Promise<string> {
    const ids = async () => (await sessions(daemon)).map(({ sessionId }) => sessionId as string);
    const before = await ids();
    await action();
    await expect.poll(ids).toHaveLength(before.length + 1);
    const id = (await ids()).find((each) => !before.includes(each))!;
    await daemon.ready(id);
    return id;
  }

  async function openTab(name: string, prepare?: string, fragment = "") {
    const page = await open("about:blank");
    if (prepare) await page.addInitScript(prepare);
    return { page, id: await newSession(() => page.goto(`${server.origin}/?${name}${fragment}`)) };
  }

  async function close({ page, id }: { page: Page; id: string }): Promise<void> {
    await page.goto("about:blank");
    await expect
      .poll(() => daemon.request("sessions.describe", { selector: id }))
      .toMatchObject({ state: "suspended" });
  }

  return { daemon, server, call, runOf, newSession, openTab, close };
}

const storedId = (page: Page, key = KEY) => page.evaluate(`sessionStorage.getItem("${key}")`);

test("two tabs keep their sessions through 8 saves", async () => {
  const { call, runOf, openTab } = await serve();
  const tabs = [await openTab("a"), await openTab("b")];
  for (let save = 1; save <= 8; save++) {
    const before = await Promise.all(tabs.map(({ id }) => runOf(id)));
    project.edit("main.jsx", `edition = ${save - 1}`, `edition = ${save}`);
    for (const [index, { id }] of tabs.entries()) await expect.poll(() => runOf(id)).toBeGreaterThan(before[index]);
    expect(await Promise.all(tabs.map(({ id }) => call(id))), `save ${save}`).toEqual(["?a", "?b"]);
  }
});

test.each([
  ["leaves its storage alone", undefined],
  ["clears its storage as it leaves", 'addEventListener("pagehide", () => sessionStorage.clear())'],
  ["clears its storage as it starts", 'addEventListener("DOMContentLoaded", () => sessionStorage.clear())'],
])("a tab that %s does not run a closed tab's call when it reloads", async (_, prepare) => {
  const { daemon, call, runOf, openTab, close } = await serve();
  const [first, second] = [await openTab("a"), await openTab("b", prepare)];
  await close(first);
  const held = call(first.id, { timeoutMs: 60_000 }).catch(String);
  for (const run of [2, 3]) {
    await second.page.reload();
    await expect.poll(() => runOf(second.id)).toBe(run);
    expect([await second.page.evaluate("started"), await call(second.id)]).toEqual([[], "?b"]);
  }
  await daemon.request("sessions.revoke", { selector: first.id });
  expect(await held).toMatch(/^Error: /);
});

test("a linked tab continues its session after the app has cleared its storage", async () => {
  const { daemon, call, runOf, openTab } = await serve();
  const { page, id } = await openTab("a", undefined, `#appduct=${(await daemon.link("web")).deepLinkPayload}`);
  await page.evaluate("sessionStorage.clear()");
  expect([await call(id), await page.evaluate("sessionStorage.length")]).toEqual(["?a", 0]);
  await page.reload();
  await expect.poll(() => runOf(id)).toBe(2);
  expect(await sessions(daemon)).toHaveLength(1);
});

test("a duplicated tab, a popup and a frame each get an id of their own, and keep it", async () => {
  const { call, runOf, newSession, openTab } = await serve();
  const first = await openTab("a");
  const original = await storedId(first.page);
  const duplicate = await openTab("twin", `sessionStorage["${KEY}"] ??= ${JSON.stringify(original)}`);
  const opened = first.page.waitForEvent("popup");
  const popupId = await newSession(() => first.page.evaluate('void open("/?popup")'));
  const popup = await opened;
  const addFrame = 'document.body.append(Object.assign(document.createElement("iframe"), { src: "/?frame" }))';
  const frameId = await newSession(() => popup.evaluate(addFrame));
  const ids = [first.page, duplicate.page, popup].map((page) => storedId(page));
  const stored = await Promise.all([...ids, storedId(popup, `${KEY}/0`)]);
  expect([stored[0], new Set(stored.filter(Boolean)).size]).toEqual([original, 4]);

  await popup.frames()[1]!.evaluate("location.reload()");
  await expect.poll(() => runOf(frameId)).toBe(2);
  expect(await call(frameId)).toBe("?frame");
  await Promise.all([popup, duplicate.page, first.page].map((page) => page.reload()));
  const all = [first.id, duplicate.id, popupId];
  await expect.poll(() => Promise.all(all.map(runOf))).toEqual([2, 2, 2]);
  expect(await Promise.all(all.map((id) => call(id)))).toEqual(["?a", "?twin", "?popup"]);
});

test("where storage is blocked, a reloaded tab still answers the call that waited for it", async () => {
  const { server, call, openTab, close } = await serve();
  const block = 'Object.defineProperty(window, "sessionStorage", { get() { throw new Error("Blocked."); } })';
  const tab = await openTab("a", block);
  await close(tab);
  const held = call(tab.id, { timeoutMs: 60_000 });
  await tab.page.goto(`${server.origin}/?again`);
  expect(await held).toBe("?again");
});

test("calls that timed out while the dev server was stopped never start", async () => {
  project.edit("vite.config.mjs", "export default", 'console.log("pid=" + process.pid);\nexport default');
  const { server, call, openTab } = await serve();
  const { page, id } = await openTab("a");
  const pid = Number(/pid=(\d+)/.exec(server.output())![1]);
  process.kill(pid, "SIGSTOP");
  try {
    for (let n = 0; n < 3; n++) await expect(call(id, { timeoutMs: 1000 })).rejects.toThrow("tool_timeout");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await call(id);
  expect(await page.evaluate("started")).toEqual([1]);
});
