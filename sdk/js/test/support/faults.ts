// Runs test/projects/Faulty.jsx under a dev server, and looks for its faults in the logs.
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { Daemon } from "./daemon";
import { open } from "./dev-pages";
import type { Command, Project } from "./project";
import { startShopApi } from "./shop-api";

const FAULTY = "test/projects/Faulty.jsx";

/** Matches the frame of the faulty app's line that holds `code`. */
export function frameOf(code: string): RegExp {
  const line = readFileSync(FAULTY, "utf8")
    .split("\n")
    .findIndex((text) => text.includes(code));
  return RegExp(`(^|[ (])App\\.jsx:${line + 1}:\\d+`);
}

export function plantFaults(project: Project): void {
  copyFileSync(FAULTY, join(project.dir, "App.jsx"));
}

export async function serveFaulty(project: Project, command: Command, env = {}) {
  plantFaults(project);
  const daemon = await Daemon.start();
  return { daemon, server: await project.serve(daemon, command, { env }), api: await startShopApi() };
}

export async function openFaulty(daemon: Daemon, url: string): Promise<Page> {
  const page = await open(url);
  await expectTool(daemon, "break");
  return page;
}

export const expectTool = (daemon: Daemon, name: string) =>
  expect.poll(() => daemon.request("tools.list").then(JSON.stringify, String)).toContain(`"${name}"`);

const logs = async (daemon: Daemon, name: string): Promise<any[]> =>
  (await daemon.request("logs.since", { name, problems: true })).logs;

async function expectLog(daemon: Daemon, name: string, message: string, code: string): Promise<void> {
  const summary = async () => (await logs(daemon, name)).map((log) => [log.message, log.stack?.[0]]);
  await expect.poll(summary).toContainEqual([expect.stringContaining(message), expect.stringMatching(frameOf(code))]);
}

export async function expectFaultsLocated(daemon: Daemon, api: string): Promise<void> {
  await daemon.call("checkout", { api });
  expect(await logs(daemon, "request")).toMatchObject([
    { request: { method: "POST", status: 500, body: expect.stringContaining("processor is down") } },
  ]);
  await expectLog(daemon, "error.rejection", "TypeError", "order.receipt.id");
  await daemon.call("warn");
  await expectLog(daemon, "console", "low stock", "low stock");
  await daemon.call("crash");
  await expectLog(daemon, "error.uncaught", "RangeError: no price", "no price");
  const { cause }: any = await daemon.call("price").catch((error) => error);
  expect(cause.stack[0]).toMatch(frameOf("no price"));
  expect(await logs(daemon, "error.*")).toHaveLength(2);
  expect(JSON.stringify(await logs(daemon, "console"))).not.toMatch(/no price|receipt|TypeError/);
}

export async function expectBuildError(daemon: Daemon, project: Project): Promise<void> {
  project.edit("App.jsx", 'return "sent";', "return (;");
  await expect.poll(async () => JSON.stringify(await logs(daemon, "error.build"))).toMatch(/App\.jsx[^]*return \(;/);
}

export async function expectEveryFaultOfAPage(project: Project, command: Command): Promise<void> {
  const { daemon, server, api } = await serveFaulty(project, command);
  await openFaulty(daemon, server.origin);
  await expectFaultsLocated(daemon, api);
  for (const where of ["inside", "outside"]) {
    await daemon.call("break", { where });
    await expectLog(daemon, "error.render", `TypeError: no total ${where} (in <Total>)`, "no total");
  }
  expect(await logs(daemon, "error.*")).toHaveLength(4);

  const [{ run }] = await daemon.apps();
  await daemon.call("reload");
  await daemon.request("tools.call", { name: "warn", args: {}, timeoutMs: 300_000 });
  expect(await daemon.apps()).toMatchObject([{ run: run + 1 }]);
  await expectTool(daemon, "break");

  project.edit("App.jsx", "low stock", "no stock");
  async function saveAndWarn(): Promise<string> {
    const { problems } = await daemon.request("tools.call", { name: "warn", args: {} });
    const text: string = problems.lines.join();
    // A page misses an edit that is made before it has subscribed to them.
    if (text.includes("low stock")) project.edit("App.jsx", "export default", "export default ");
    return text;
  }
  await expect.poll(saveAndWarn, { interval: 2000 }).toMatch(RegExp(`no stock.*${frameOf("low stock").source}`));
  await expectBuildError(daemon, project);
}

export async function expectNothingObserved(project: Project, command: Command): Promise<void> {
  const { daemon, server } = await serveFaulty(project, command);
  await openFaulty(daemon, server.origin);
  await daemon.call("warn");
  expect((await daemon.request("logs.since")).logs).toEqual([]);
  expect(await daemon.request("sessions.list")).toHaveLength(1);
}
