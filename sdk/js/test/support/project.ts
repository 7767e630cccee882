import { execFile } from "node:child_process";
import { once } from "node:events";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, beforeEach, expect, inject, onTestFinished, vi } from "vitest";
import { runChild, startChild } from "./child";
import type { Daemon } from "./daemon";

const OFFLINE = {
  EXPO_OFFLINE: "1",
  EXPO_NO_TELEMETRY: "1",
  // Expo would install TypeScript as soon as a .ts file appears.
  EXPO_NO_TYPESCRIPT_SETUP: "1",
  NEXT_TELEMETRY_DISABLED: "1",
  // Expo would fetch React Native's debugger.
  EXPO_UNSTABLE_HEADLESS: "1",
  npm_config_update_notifier: "false",
  BROWSER: "none",
  NO_COLOR: "1",
  // With either, a dev server watches no files or leaves the plugin out.
  CI: undefined,
  VITEST: undefined,
};

/** A dev server's command line. */
export type Command = (port: string) => string[];

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

async function isListening(host: string, port: number): Promise<boolean> {
  const socket = connect(port, host);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** One of test/projects, outside the checkout, with its own dependencies and the packed SDK installed. */
export class Project {
  private parent = "";
  dir = "";

  /** Call it outside a test. Each test gets the files as they are in the repository. */
  constructor(name: string) {
    const copyFiles = () => cpSync(`test/projects/${name}`, this.dir, { recursive: true });
    beforeAll(async () => {
      this.parent = realpathSync(mkdtempSync(join(tmpdir(), "appduct-js-")));
      this.dir = join(this.parent, "app");
      copyFiles();
      cpSync("test/projects/tools.js", join(this.dir, "tools.js"));
      const flags = ["--include=dev", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"];
      await promisify(execFile)("npm", ["install", inject("archive"), ...flags], { cwd: this.dir });
    }, 600_000);
    beforeEach(copyFiles);
    // Next.js runs npm, which may outlive it and write a log.
    afterAll(() => vi.waitFor(() => rmSync(this.parent, { recursive: true }), 30_000));
  }

  edit(file: string, from: string, to: string): void {
    const text = readFileSync(join(this.dir, file), "utf8");
    expect(text).toContain(from);
    writeFileSync(join(this.dir, file), text.replace(from, to));
  }

  /** Adds files until the test ends. */
  add(files: Record<string, string>): void {
    for (const [name, text] of Object.entries(files)) {
      const path = join(this.dir, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, text);
      onTestFinished(() => rmSync(path, { force: true }));
    }
  }

  /** The text of every file under a directory, apart from source maps. */
  read(directory: string): string {
    return readdirSync(join(this.dir, directory), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile() && !entry.name.endsWith(".map"))
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
      .join("\n");
  }

  async run(command: string, ...args: string[]): Promise<void> {
    const { code, stdout, stderr } = await runChild(this.program(command), args, { cwd: this.dir, env: this.env() });
    expect(code, stdout + stderr).toBe(0);
  }

  /** The output of a command that must fail. */
  async fail(command: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await runChild(this.program(command), args, { cwd: this.dir, env: this.env() });
    expect(code, stdout + stderr).not.toBe(0);
    return stdout + stderr;
  }

  /** Runs a dev server until the test ends. */
  async serve(daemon: Daemon, command: Command, { host = "localhost", env = {}, cwd = "." } = {}) {
    const port = await freePort();
    const [program, ...args] = command(String(port));
    const options = { cwd: join(this.dir, cwd), env: { ...this.env(), ...env, APPDUCT_STATE_DIR: daemon.dir } };
    const start = async () => {
      const child = startChild(this.program(program!), args, options);
      // Expo listens for a moment to see whether the port is free, before it says where it serves.
      await expect.poll(() => child.stdout + child.stderr).toContain(`:${port}`);
      await expect.poll(async () => (await isListening(host, port)) || child.stdout + child.stderr).toBe(true);
      return child;
    };
    let child = await start();
    return {
      port,
      origin: `http://${host}:${port}`,
      output: () => child.stdout + child.stderr,
      stop: () => child.stop(),
      async restart() {
        await child.stop("SIGINT");
        await expect.poll(() => isListening(host, port)).toBe(false);
        child = await start();
      },
    };
  }

  private program(name: string): string {
    return name === "node" ? process.execPath : join(this.dir, "node_modules/.bin", name);
  }

  /** Caches and settings stay in the test's own directory. */
  private env() {
    return { ...OFFLINE, TMPDIR: this.parent, HOME: this.parent };
  }
}
