import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, vi } from "vitest";
import { APPDUCT, startChild, type CleanUp } from "./child";

const CONFIG = { wssPort: 0, wssHost: "127.0.0.1", advertisedIp: "127.0.0.1", autoSpawn: false };

/** A real daemon with a state directory of its own, until the test ends. */
export class Daemon {
  readonly dir = mkdtempSync(join(tmpdir(), "appduct-js-"));
  private child!: ReturnType<typeof startChild>;

  private constructor(private readonly cleanUp: CleanUp) {}

  static async start(config = {}, cleanUp: CleanUp = onTestFinished): Promise<Daemon> {
    const daemon = new Daemon(cleanUp);
    cleanUp(() => rmSync(daemon.dir, { recursive: true }));
    await daemon.run(config);
    return daemon;
  }

  async restart(signal: NodeJS.Signals): Promise<void> {
    await this.stop(signal);
    await this.run();
  }

  stop(signal: NodeJS.Signals): Promise<unknown> {
    return this.child.stop(signal);
  }

  /** The daemon reads nothing until `action` is over. */
  async stalled(action: () => Promise<unknown>): Promise<void> {
    const { pid } = await this.request("daemon.status");
    process.kill(pid, "SIGSTOP");
    await action().finally(() => process.kill(pid, "SIGCONT"));
  }

  cli(...args: string[]) {
    return startChild(APPDUCT, args, { env: { APPDUCT_STATE_DIR: this.dir } });
  }

  /** Every retained event, once the one that `last` matches is in. */
  async eventsUpTo(last: object): Promise<any> {
    const newest = async () => (await this.request("events.since", { last: 1 })).events[0]?.data;
    await expect.poll(newest).toMatchObject(last);
    return this.request("events.since");
  }

  /** One control request on a connection of its own. A failure rejects with its type as the message. */
  request(method: string, params: object = {}, signal?: AbortSignal): Promise<any> {
    return new Promise((resolve, reject) => {
      const socket = connect({ path: join(this.dir, "daemon.sock"), signal });
      socket.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
      createInterface(socket)
        .on("error", reject)
        .on("line", (line) => {
          const { id, result, error } = JSON.parse(line);
          if (id === undefined) return;
          socket.end();
          if (error) reject(new Error(`${error.data?.type}: ${error.message}`, { cause: error.data?.details }));
          else resolve(result);
        });
    });
  }

  async link(transport: "native" | "web") {
    const link = await this.request("link.create", { transport });
    const pin = transport === "native" ? `&pin=${encodeURIComponent(link.pin)}` : "";
    return { ...link, url: `shop:///?appduct=${link.deepLinkPayload}${pin}` };
  }

  /** Every session but a dev server's own. */
  async apps(): Promise<any[]> {
    return (await this.request("sessions.list")).filter(({ alias }: any) => !alias.endsWith("-server"));
  }

  ready(selector: string): Promise<any> {
    return this.request("sessions.wait", { selector, timeoutMs: 90_000 });
  }

  async call(name: string, args: object = {}): Promise<any> {
    return (await this.request("tools.call", { name, args })).result;
  }

  async checkOut(): Promise<unknown> {
    const waitFor = { name: "checkout_*" };
    return (await this.request("tools.call", { name: "checkout", args: {}, waitFor })).event.data;
  }

  /** Calls one tool of `appduct mcp`, and returns its whole result. */
  async mcp(name: string, args: object = {}): Promise<any> {
    const server = startChild(APPDUCT, ["mcp", "--state-dir", this.dir]);
    const send = (message: object) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
    const replies = () => server.stdout.split("\n").slice(0, -1);
    const clientInfo = { name: "test", version: "1" };
    send({ id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
    await expect.poll(replies).toHaveLength(1);
    send({ method: "notifications/initialized" });
    send({ id: 2, method: "tools/call", params: { name, arguments: args } });
    await expect.poll(replies).toHaveLength(2);
    server.stdin.end();
    return JSON.parse(replies()[1]!).result;
  }

  async run(config: object = {}): Promise<void> {
    writeFileSync(join(this.dir, "config.json"), JSON.stringify({ ...CONFIG, ...config }), { mode: 0o600 });
    this.child = startChild(APPDUCT, ["daemon", "run", "--state-dir", this.dir], { cleanUp: this.cleanUp });
    const status = () => this.request("daemon.status").catch(() => this.child.stderr);
    // `expect.poll` works only inside a test.
    await vi.waitFor(async () => expect(await status()).toHaveProperty("pid"), 60_000);
  }
}
