import { expect, inject, test } from "vitest";
import { startChild } from "../support/child";
import { Daemon } from "../support/daemon";

const APP = `
  import { readSync } from "node:fs";
  import { connect, registerTool } from "appduct";
  let started = 0;
  const offer = (name, handler) => registerTool({ name, description: "A tool.", handler });
  offer("count", () => ++started);
  offer("pid", () => process.pid);
  offer("block", () => (console.log("blocked"), readSync(0, Buffer.alloc(1))));
  await connect(process.env.LINK);`;

async function start(transport: "native" | "web") {
  const daemon = await Daemon.start();
  const link = await daemon.link(transport);
  const options = { cwd: inject("projectDir"), env: { LINK: link.url } };
  const app = startChild(process.execPath, ["--input-type=module", "--eval", APP], options);
  await daemon.ready(link.sessionId);
  const pid = await daemon.call("pid");
  async function whileStopped(action: () => Promise<unknown>): Promise<void> {
    process.kill(pid, "SIGSTOP");
    await action().finally(() => process.kill(pid, "SIGCONT"));
  }
  return { daemon, app, whileStopped };
}

test.each(["native", "web"] as const)(
  "calls that timed out while it was stopped never start: %s",
  async (transport) => {
    const { daemon, whileStopped } = await start(transport);
    // More than one TLS record, so that a call and its cancel are read apart.
    const call = { name: "count", args: { padding: "x".repeat(17_000) }, timeoutMs: 1000 };
    const timeOut = () => expect(daemon.request("tools.call", call)).rejects.toThrow("tool_timeout");
    await whileStopped(() => Promise.all([timeOut(), timeOut(), timeOut()]));
    expect(await daemon.call("count")).toBe(1);
  },
);

test("a call that timed out behind a synchronous handler never starts", async () => {
  const { daemon, app, whileStopped } = await start("web");
  const call = (name: string, timeoutMs: number) => daemon.request("tools.call", { name, args: {}, timeoutMs });
  let late!: Promise<unknown>;
  // The app reads both calls at once. A third, which times out, shows that the daemon has sent them.
  await whileStopped(async () => {
    void call("block", 60_000).catch(String);
    await call("pid", 1000).catch(String);
    late = call("count", 3000).catch(String);
    await call("pid", 1000).catch(String);
  });
  await expect.poll(() => app.stdout).toContain("blocked");
  expect(await late).toContain("tool_timeout");
  await daemon.request("daemon.status");
  app.stdin.write("x");
  expect(await daemon.call("count")).toBe(1);
});
