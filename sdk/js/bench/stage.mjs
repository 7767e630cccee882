// A project with the built package, its Vite server, a browser and a server to fetch from, around a running daemon.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { chromium } from "playwright-core";

const near = (path) => fileURLToPath(new URL(path, import.meta.url));
const FILES = {
  "package.json": '{ "name": "bench", "type": "module" }',
  "index.html": '<link rel="icon" href="data:,"><script type="module" src="/app.mjs"></script>',
  "empty.html": '<link rel="icon" href="data:,"><script type="module" src="/empty.mjs"></script>',
  "empty.mjs": "window.startedAt = performance.now();",
  // In the mode "chosen", the app itself decides whether to observe.
  "vite.config.js": `import appduct from "appduct/vite";
    export default ({ mode }) => ({
      cacheDir: "node_modules/.vite-" + mode,
      plugins: [mode !== "absent" && appduct({ observe: mode === "usual" })],
    });`,
};

export class Stage {
  #endings = [];

  async open(stateDir, installed) {
    this.stateDir = stateDir;
    const socket = connect(join(stateDir, "daemon.sock"));
    this.#endings.push(() => socket.destroy());
    const lines = createInterface(socket)[Symbol.asyncIterator]();
    this.request = async (method, params = {}) => {
      socket.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })}\n`);
      const { result, error } = JSON.parse((await lines.next()).value);
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    };
    this.#makeProject(installed);
    this.origin = await this.startVite("chosen");
    this.api = await this.#startApi();
    const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
    this.browser = await chromium.launch({ executablePath });
    this.#endings.push(() => this.browser.close());
  }

  async close(downTo = 0) {
    while (this.#endings.length > downTo) await this.#endings.pop()();
  }

  /** The apps that `play` starts end with it. */
  async scene(play) {
    const before = this.#endings.length;
    try {
      await play();
    } finally {
      await this.close(before);
    }
  }

  /** `host` is "Node", "Linked page", which dials the daemon itself, or the one "Page" that goes through the relay. */
  async app(host, settings = {}) {
    const link = host !== "Page" && (await this.request("link.create", { transport: "web" }));
    const query = new URLSearchParams(settings);
    if (host === "Node") {
      this.#run(["app.mjs", `${query}&link=${link.deepLinkPayload}`], "ignore");
    } else {
      const page = await this.browser.newPage();
      this.#endings.push(() => page.close());
      await page.goto(`${this.origin}?${query}${link ? `#appduct=${link.deepLinkPayload}` : ""}`);
    }
    const { sessionId } = await this.request("sessions.wait", {
      selector: link.sessionId ?? "bench",
      mayBeNew: true,
      timeoutMs: 60_000,
    });
    const request = (method, params) => this.request(method, { selector: sessionId, ...params });
    this.#endings.push(() => request("sessions.revoke"));
    return { request, call: async (name, args = {}) => (await request("tools.call", { name, args })).result };
  }

  /** A page with one line of script, from a Vite whose plugin is "absent" or "usual". */
  async emptyPage(mode) {
    const origin = await this.startVite(mode);
    const page = await this.browser.newPage();
    this.#endings.push(() => page.close());
    await page.goto(`${origin}empty.html`, { timeout: 60_000 });
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    // Chromium counts from the latest navigation.
    const metrics = async () => (await devtools.send("Performance.getMetrics")).metrics;
    return { page, cpu: async () => 1000 * (await metrics()).find(({ name }) => name === "ThreadTime").value };
  }

  #makeProject(installed) {
    this.dir = realpathSync(mkdtempSync(join(tmpdir(), "appduct-bench-")));
    this.#endings.push(() => rmSync(this.dir, { recursive: true }));
    for (const [name, text] of Object.entries(FILES)) writeFileSync(join(this.dir, name), text);
    cpSync(near("app.mjs"), join(this.dir, "app.mjs"));
    for (const part of ["package.json", "build/js"]) {
      cpSync(join(installed, part), join(this.dir, "node_modules/appduct", part), { recursive: true });
    }
  }

  #run(args, stdout) {
    const env = { ...process.env, APPDUCT_STATE_DIR: this.stateDir, NODE_ENV: undefined, VITEST: undefined };
    const child = spawn(process.execPath, args, { cwd: this.dir, env, stdio: ["pipe", stdout, "inherit"] });
    const exited = once(child, "exit");
    this.#endings.push(() => (child.kill(), exited));
    return child;
  }

  async startVite(mode) {
    const vite = this.#run([near("../node_modules/vite/bin/vite.js"), "--port", "0", "--mode", mode], "pipe");
    for await (const line of createInterface(vite.stdout)) {
      const [origin] = /http:\/\/localhost:\d+\//.exec(stripVTControlCharacters(line)) ?? [];
      if (origin) return (vite.stdout.resume(), origin);
    }
    throw new Error("Vite did not start.");
  }

  /** It answers `/N` with that many bytes. */
  async #startApi() {
    const server = createServer(({ url }, response) => {
      response.setHeader("Access-Control-Allow-Origin", "*").end("x".repeat(Number(url.slice(1))));
    }).listen(0, "127.0.0.1");
    this.#endings.push(() => server.close().closeAllConnections());
    await once(server, "listening");
    return `http://127.0.0.1:${server.address().port}`;
  }
}
