// What the tests of each dev server have in common.
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "./browser";
import { APPDUCT, runChild } from "./child";
import { Daemon } from "./daemon";
import type { Command, Project } from "./project";
import { dialRelay } from "./relay-client";

let browser: Browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

/** Each page has a browser context of its own, and so starts with empty storage. */
export async function open(url: string): Promise<Page> {
  const page = await browser.newPage({ ignoreHTTPSErrors: true });
  onTestFinished(() => page.close());
  await page.goto(url, { timeout: 300_000 });
  return page;
}

export const sessions = (daemon: Daemon): Promise<any[]> => daemon.apps();
export const expectEdition = (daemon: Daemon, edition: number) =>
  expect.poll(() => daemon.call("edition").catch(String)).toBe(`edition ${edition}`);

export async function expectOneSession(daemon: Daemon, wanted: object): Promise<void> {
  await expect.poll(() => sessions(daemon)).toMatchObject([{ state: "active", ...wanted }]);
}

/** A working day: edits, reloads, and restarts of the daemon, the dev server and the browser. */
export async function expectOneSessionAllDay(
  project: Project,
  command: Command,
  alias: string,
  { observesItself = true } = {},
): Promise<void> {
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, command);
  const page = await open(server.origin);
  await expectEdition(daemon, 1);
  const [{ sessionId, run }] = await sessions(daemon);
  const call = { name: "log_in", args: { user: "ada" }, waitFor: { name: "logged_in" } };
  expect(await daemon.request("tools.call", call)).toMatchObject({ result: "ada:SECRET_PASSWORD" });
  expect((await daemon.request("events.since", { name: "launched" })).events).toHaveLength(run);

  project.edit("App.jsx", "edition 1", "edition 2");
  // A page misses an edit that is made before it has subscribed to them.
  const saveAndLook = () => (project.edit("App.jsx", "\n", "\n\n"), page.getByRole("heading").textContent());
  await expect.poll(saveAndLook, { interval: 3000 }).toBe("edition 2");
  await expectEdition(daemon, 2);
  await expectOneSession(daemon, { sessionId, alias, run });

  await page.reload();
  await expectOneSession(daemon, { sessionId, alias, run: run + 1 });
  await daemon.restart("SIGKILL");
  await expectOneSession(daemon, { sessionId, alias, run: run + 1 });

  await server.restart();
  await expectOneSession(daemon, { sessionId, alias });
  await expectEdition(daemon, 2);
  const servers = async () => (await daemon.request("sessions.list")).filter((each: any) => each.alias !== alias);
  await page.reload();
  const ownSession = { alias: `${alias}-server`, state: "active", run: 2, toolCount: 0 };
  await expect.poll(servers).toMatchObject(observesItself ? [ownSession] : []);

  await page.close();
  await expect.poll(() => sessions(daemon)).toMatchObject([{ state: "suspended" }]);
  await open(server.origin);
  await expectOneSession(daemon, { sessionId, alias });
  await expectEdition(daemon, 2);
  expect((await dialRelay(server.port, {}, { origin: "http://other.test" })).answer).toContain("403");
}

export async function answerToHost(port: number, host: string): Promise<unknown> {
  return (await dialRelay(port, {}, { headers: { host }, origin: `http://${host}` })).answer;
}

export async function expectClean(project: Project, directory: string): Promise<any> {
  const built = project.read(directory);
  expect(built).toContain("edition 1");
  expect(built.match(/SECRET_\w+|__appduct/g)).toBeNull();
  const { code, stdout } = await runChild(APPDUCT, [
    "doctor",
    join(project.dir, directory),
    "--assert-absent",
    "--json",
  ]);
  expect(code, stdout).toBe(0);
  return JSON.parse(stdout).data;
}
