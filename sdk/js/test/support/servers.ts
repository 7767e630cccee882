// Follows a click into a server that has a planted exception.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Daemon } from "./daemon";
import { expectTool } from "./faults";
import type { Project } from "./project";

interface Planted {
  button: string;
  alias: string;
  file: string;
}

/** One `act` names the exception's line. After an edit, the same session runs the new code. */
export async function expectClickFollowed(project: Project, daemon: Daemon, { button, alias, file }: Planted) {
  const lineOf = (code: string) => readFileSync(join(project.dir, file), "utf8").split(code)[0]!.split("\n").length;
  const frame = (code: string) => `${file}:${lineOf(code)}:`;
  const servers = async () =>
    (await daemon.request("sessions.list")).filter((each: any) => each.alias.startsWith(alias));
  async function click(): Promise<string[]> {
    // The wait for the request is long enough for a route that has yet to be compiled.
    const { problems } = await daemon.request("tools.call", {
      name: "act",
      args: { steps: [{ click: `button ${button}` }] },
    });
    return problems?.lines ?? [];
  }
  await expectTool(daemon, "act");

  const lines = await click();
  const about = (text: string) => lines.filter((line) => line.includes(text) && line.includes(alias));
  expect(about("reading 'zip'"), lines.join("\n")).toEqual([expect.stringContaining(frame("address.zip"))]);
  expect(about("pricing"), lines.join("\n")).toEqual([expect.stringContaining(frame('"pricing"'))]);
  const [{ sessionId }] = await servers();

  project.edit(file, "  return order.address.zip", "  void order;\n\n  return order.address.city");
  const isNew = (line: string) => line.includes("reading 'city'") && line.includes(frame("address.city"));
  await expect.poll(click, { interval: 500 }).toSatisfy((lines: string[]) => lines.some(isNew));
  expect(await servers()).toMatchObject([{ sessionId, alias, state: "active", toolCount: 0 }]);
}

/** The paths of the requests that a server has logged as served. */
export async function servedPaths(daemon: Daemon, selector: string): Promise<string[]> {
  const { logs } = await daemon.request("logs.since", { selector, name: "request.served" });
  return [...new Set<string>(logs.map(({ request }: any) => request.url))];
}
