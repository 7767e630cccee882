// A Vite dev server with the plugin, for the apps in test/screen, and a browser whose one tab an agent works.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import puppeteer, { type Browser, type Page } from "puppeteer-core";
import { beforeAll, expect, inject, onTestFinished, vi } from "vitest";
import { findChromium } from "./browser";
import { cleanUpAfterAll, startChild } from "./child";
import { Daemon } from "./daemon";

const LIBRARIES = ["@sveltejs", "@vitejs", "react", "react-dom", "svelte", "vite", "vue"];

function launch(name: string): Promise<Browser> {
  if (name === "chromium") {
    // Without the default flags, a tab in the background is slowed down as a person's is.
    const ignoreDefaultArgs = [
      "background-timer-throttling",
      "backgrounding-occluded-windows",
      "renderer-backgrounding",
    ];
    return puppeteer.launch({
      executablePath: findChromium(),
      args: ["--no-sandbox"],
      ignoreDefaultArgs: ignoreDefaultArgs.map((flag) => `--disable-${flag}`),
    });
  }
  const executablePath = process.env.FIREFOX ?? execFileSync("sh", ["-c", "command -v firefox-esr"]).toString().trim();
  return puppeteer.launch({ browser: "firefox", executablePath, timeout: 120_000 });
}

export class WorkingPage {
  daemon!: Daemon;
  browser!: Browser;
  page!: Page;
  origin = "";
  serverOutput = () => "";
  private dir = "";
  private made = 0;

  /** Call it outside a test. */
  constructor(browserName: string) {
    const cleanUp = cleanUpAfterAll();
    beforeAll(async () => {
      this.dir = mkdtempSync(join(inject("projectDir"), "screen-"));
      cpSync("test/screen/site", this.dir, { recursive: true });
      mkdirSync(join(this.dir, "node_modules"));
      for (const name of LIBRARIES) symlinkSync(resolve("node_modules", name), join(this.dir, "node_modules", name));
      [this.daemon, this.browser] = await Promise.all([Daemon.start({}, cleanUp), launch(browserName)]);
      cleanUp(() => this.browser.close());
      const env = { APPDUCT_STATE_DIR: this.daemon.dir, NO_COLOR: "1", VITEST: undefined, CI: undefined };
      const args = ["node_modules/vite/bin/vite.js", "--host", "127.0.0.1", "--port", "0"];
      const server = startChild(process.execPath, args, { cwd: this.dir, env, cleanUp });
      this.serverOutput = () => server.stdout + server.stderr;
      await vi.waitFor(() => expect(this.serverOutput()).toMatch(/Local: +http\S+\n/), 60_000);
      this.origin = /Local: +(http\S+)\//.exec(server.stdout)![1]!;
    }, 240_000);
  }

  /** Opens a path in a new tab, which is the only session until the test ends. */
  async open(path: string): Promise<void> {
    const page = (this.page = await this.browser.newPage());
    onTestFinished(async () => {
      await page.close();
      for (const { sessionId } of await this.daemon.request("sessions.list")) {
        await this.daemon.request("sessions.revoke", { selector: sessionId });
      }
    });
    await page.goto(this.origin + path, { timeout: 90_000 });
    await expect.poll(() => this.daemon.request("tools.list").then(JSON.stringify, String)).toContain('"act"');
  }

  /** Adds a page to the site, and gives its path. */
  add(html: string): string {
    const path = `/page${++this.made}.html`;
    const head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,"><title>Page</title>';
    writeFileSync(this.dir + path, `${head}<body>${html}`);
    return path;
  }

  show = (html: string) => this.open(this.add(html));
  outline = async (args = {}): Promise<string[]> => (await this.daemon.call("screen", args)).outline;
  act = (...steps: object[]) => this.daemon.call("act", { steps });
  changed = async (...steps: object[]): Promise<string[]> => (await this.act(...steps)).changed;

  /** The message of a call whose last step cannot be done. That step does not wait. */
  failure(...steps: object[]): Promise<string> {
    const hurried = steps.map((step, index) => (index === steps.length - 1 ? { timeoutMs: 0, ...step } : step));
    return this.act(...hurried).then(
      (result) => expect.unreachable(JSON.stringify(result)),
      (error: Error) => error.message.replace("tool_execution_error: ", ""),
    );
  }
}
