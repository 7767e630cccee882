import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { chromium, type Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { bundle } from "../support/bundle";
import { Daemon } from "../support/daemon";
import { hostSuite, ORDER_PLACED } from "../support/host-suite";

let browser: Browser;
beforeAll(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  browser = await chromium.launch({ executablePath });
});
afterAll(() => browser.close());

async function openPage(entry: string, path: string, conditions = ["development"]) {
  const script = await bundle(entry, { format: "esm", conditions });
  const server = createServer((request, response) => {
    const isScript = request.url === "/page.js";
    response.setHeader("Content-Type", isScript ? "text/javascript" : "text/html");
    response.end(isScript ? script : readFileSync("sample/index.html"));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const page = await browser.newPage();
  const log: string[] = [];
  const crashes: Error[] = [];
  page.on("console", (message) => log.push(message.text())).on("pageerror", (error) => crashes.push(error));
  onTestFinished(async () => {
    await page.close();
    server.close().closeAllConnections();
    expect(crashes).toEqual([]);
  });
  await page.goto(origin + path);
  return { page, origin, warnings: () => log.join("\n") };
}

hostSuite("web", async (link) => (await openPage("probe.mjs", `/#appduct=${link.deepLinkPayload}`)).warnings);

test("the sample leaves the address bar clean, and resumes its session after each reload", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("web");
  const { page, origin } = await openPage("sample/page.ts", `/?pin=1234#appduct=${link.deepLinkPayload}`);
  for (let load = 0; load < 3; load++) {
    if (load > 0) await page.reload();
    await expect.poll(() => page.textContent("#session")).toBe("active");
    await daemon.ready(link.sessionId);
    expect(page.url()).toBe(`${origin}/?pin=1234`);
    expect(await daemon.checkOut()).toMatchObject(ORDER_PLACED);
    expect(await page.textContent("#status")).toBe("Placed order-1");
  }
  expect(await daemon.request("sessions.list")).toMatchObject([{ sessionId: link.sessionId, alias: "web-shop" }]);
});

test("an open page takes a link from a script or a new fragment, and refuses a pinned one", async () => {
  const daemon = await Daemon.start();
  const [pinned, byScript, byFragment] = await Promise.all([
    daemon.link("native"),
    daemon.link("web"),
    daemon.link("web"),
  ]);
  const { page, origin, warnings } = await openPage("probe.mjs", "/#appduct=junk");
  const connect = (link: string) => page.evaluate(`window.__APPDUCT__.connect(${JSON.stringify(link)})`);
  await expect.poll(warnings).toContain("invalid_link: ");
  expect(await connect(pinned.url)).toBe(false);
  await expect.poll(warnings).toMatch(/cannot_pin: .*--transport web/);
  expect(await connect(byScript.deepLinkPayload)).toBe(true);
  await page.goto(`${origin}/#/cart&appduct=${byFragment.deepLinkPayload}`);
  await daemon.ready(byFragment.sessionId);
  expect(page.url()).toBe(`${origin}/#/cart`);
});

test.each([
  [[], "inert"],
  [["production"], "inert"],
  [["production", "appduct-live"], "idle"],
])("with the conditions %j the sample is %s", async (conditions, state) => {
  const { page } = await openPage("sample/page.ts", "/", conditions);
  expect(await page.textContent("#session")).toBe(state);
  const script = await bundle("sample/page.ts", { conditions, minify: true });
  const live = state !== "inert";
  expect([script.includes("appduct-js-live-core"), script.includes("WebSocket")]).toEqual([live, live]);
});
