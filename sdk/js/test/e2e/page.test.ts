import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Browser, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/browser";
import { bundle } from "../support/bundle";
import { Daemon } from "../support/daemon";
import { hostSuite, ORDER_PLACED } from "../support/host-suite";
import { relaunchTrial } from "../support/relaunches";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

async function openPage(entry: string, path: string, conditions = ["development"], prepare?: (page: Page) => unknown) {
  const script = await bundle(entry, { format: "esm", conditions });
  const server = createServer((request, response) => {
    const isScript = request.url === "/page.js";
    response.setHeader("Content-Type", isScript ? "text/javascript" : "text/html");
    if (request.url === "/empty") response.statusCode = 204;
    const page = () => response.end(readFileSync("sample/index.html"));
    if (isScript) response.end(script);
    else setTimeout(page, request.url === "/slow" ? 300 : 0);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const page = await (await browser.newContext()).newPage();
  await prepare?.(page);
  const log: string[] = [];
  const crashes: Error[] = [];
  page.on("console", (message) => log.push(message.text())).on("pageerror", (error) => crashes.push(error));
  onTestFinished(async () => {
    await page.context().close();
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

describe("a connected page", () => {
  async function connected(prepare?: (page: Page) => unknown) {
    const daemon = await Daemon.start();
    const link = await daemon.link("web");
    const opened = await openPage("probe.mjs", `/#appduct=${link.deepLinkPayload}`, undefined, prepare);
    await daemon.ready(link.sessionId);
    const sessions = () => expect.poll(() => daemon.request("sessions.list"));
    return { ...opened, daemon, sessions, selector: link.sessionId };
  }

  const launchOf = (page: Page) => page.evaluate("probe.launch");

  test("is one session through 20 reloads, navigations and crashes", { timeout: 300_000 }, async () => {
    const { daemon, page, origin } = await connected();
    let round = 0;
    await relaunchTrial(daemon, async (clean) => {
      // Stands in for a crash, after which the driver can use the tab no more.
      if (!clean) {
        await page.evaluate(`const { close } = WebSocket.prototype;
          Object.assign(WebSocket.prototype, { send() {}, close() { close.call(this, 4000); } }); null`);
      }
      await (round++ % 4 < 2 ? page.reload() : page.goto(`${origin}/${round}`));
    });
  });

  test.each(["visible", "hidden"])("that is %s sends what it posts as it leaves, and is app_closed", async (state) => {
    const { daemon, page, sessions } = await connected();
    await page.evaluate(`
      addEventListener("pagehide", () => probe.postEvent("pagehide"));
      if ("${state}" === "hidden") Object.defineProperty(document, "visibilityState", { value: "hidden" });
      else document.addEventListener("visibilitychange", () => probe.postEvent("visibilitychange"));`);
    await page.goto("about:blank");
    await sessions().toMatchObject([{ suspendReason: "app_closed" }]);
    const { events, interruptedAfter } = await daemon.request("events.since");
    const names = state === "hidden" ? ["pagehide"] : ["pagehide", "visibilitychange"];
    expect([events.map((event: any) => event.data.name), interruptedAfter]).toEqual([names, undefined]);
  });

  test("leaves a call that follows a click to the next page", async () => {
    const { daemon, page } = await connected();
    const actions = [
      "location.reload()",
      ...["/next", "/slow"].map((href) => `Object.assign(document.createElement("a"), { href: "${href}" }).click()`),
    ];
    for (const action of actions) {
      for (const delayMs of [0, 5, 20, 60]) {
        const before = await launchOf(page);
        await page.evaluate(action);
        await new Promise((resolve) => setTimeout(resolve, delayMs));
        const answerer = await daemon.call("whoami");
        expect([answerer === before, answerer], `${action} ${delayMs}`).toEqual([false, await launchOf(page)]);
      }
    }
  });

  test.each(['location = "/empty"', 'location = "/slow"; stop()'])("answers after all, if %s", async (action) => {
    const { daemon, page } = await connected();
    const before = await launchOf(page);
    await page.evaluate(action);
    expect(await daemon.call("whoami")).toBe(before);
  });

  test("continues its session from the back/forward cache", async () => {
    const { daemon, page, origin, sessions } = await connected();
    const first = await launchOf(page);
    await page.goto(`${origin}/next`);
    await sessions().toMatchObject([{ state: "active", run: 2 }]);
    await page.evaluate("history.back()");
    await sessions().toMatchObject([{ state: "active", run: 3 }]);
    expect(await daemon.call("whoami")).toBe(first);
  });

  test("keeps its session while a popup, which copies its storage as a duplicate tab does, has its own", async () => {
    const { daemon, page, sessions, selector } = await connected();
    const [popup] = await Promise.all([page.waitForEvent("popup"), page.evaluate('void open("/popup")')]);
    const opener = { sessionId: selector, state: "active", run: 1 };
    await sessions().toMatchObject([opener, { state: "active" }]);
    await popup.reload();
    await sessions().toMatchObject([opener, { state: "active", run: 2 }]);
    // The daemon lists a run before the page has read its ack, and until then the page cannot say goodbye.
    await popup.waitForFunction('__APPDUCT__.getState() === "active"');
    await popup.close();
    await sessions().toMatchObject([opener, { suspendReason: "app_closed" }]);
    expect(await daemon.call("whoami")).toBe(await launchOf(page));
    await page.reload();
    await sessions().toMatchObject([{ ...opener, run: 2 }, { state: "suspended" }]);
  });

  test("a popup that reloads before it has read its ack keeps its session, and one that closes then is lost", async () => {
    const { page, sessions, selector } = await connected();
    await page.context()
      .addInitScript(`const listen = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage").set;
      Object.defineProperty(WebSocket.prototype, "onmessage", { set(take) {
        listen.call(this, (event) => event.data.includes("session_ack") || take(event));
      } });`);
    const [popup] = await Promise.all([page.waitForEvent("popup"), page.evaluate('void open("/popup")')]);
    const opener = { sessionId: selector, state: "active", run: 1 };
    await sessions().toMatchObject([opener, { state: "active" }]);
    await popup.reload();
    await sessions().toMatchObject([opener, { state: "active", run: 2 }]);
    await popup.close();
    await sessions().toMatchObject([opener, { suspendReason: "connection_lost" }]);
  });

  test("keeps its session when a frame of its origin has another", async () => {
    const { page, sessions, selector } = await connected();
    await page.evaluate('document.body.append(Object.assign(document.createElement("iframe"), { src: "/frame" }))');
    await sessions().toMatchObject([{ state: "active" }, { state: "active" }]);
    await page.reload();
    await sessions().toMatchObject([{ sessionId: selector, state: "active", run: 2 }, { state: "suspended" }]);
  });

  test("works with its clock fixed in the future, and Math.random fixed too", async () => {
    const { daemon, page, sessions } = await connected(async (page) => {
      await page.clock.setFixedTime("2040-01-01");
      await page.addInitScript("Math.random = () => 0.5");
    });
    await page.reload();
    await sessions().toMatchObject([{ state: "active", run: 2 }]);
    await daemon.restart("SIGKILL");
    expect(await daemon.call("echo")).toEqual({});
  });

  test("takes a link out of the address bar again when a router writes it back", async () => {
    const { page, origin, warnings } = await connected((page) => page.addInitScript("window.opened = location.href"));
    await page.evaluate('history.replaceState({ router: true }, "", opened)');
    expect(await page.evaluate("[location.href, history.state]")).toEqual([`${origin}/`, { router: true }]);
    expect(warnings()).toBe("");
  });
});

test("a page that redirects as it starts hands on its link, and its events show in dropped", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("web");
  const redirect = `if (location.pathname === "/") addEventListener("DOMContentLoaded", () => {
    probe.postEvent("tick");
    location.replace("/slow");
  });`;
  await openPage("probe.mjs", `/#appduct=${link.deepLinkPayload}`, undefined, (page) => page.addInitScript(redirect));
  await daemon.ready(link.sessionId);
  await daemon.call("post", { name: "tick" });
  expect(await daemon.request("events.since")).toMatchObject({ events: [{ seq: 2 }], dropped: 1 });
});
