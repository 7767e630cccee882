import { NoSessionError, sessions, TimedOutError, timeline } from "appduct/client";
import { expect, test } from "appduct/playwright";

const post = (page, ...event) => page.evaluate((event) => window.sdk.postEvent(...event), event);
const payloads = async (client, name) => (await client.events({ name })).events.map((event) => event.payload);

test("each wait takes the next event, with a route in the way", async ({ page, appductPage }) => {
  await page.route("/save", (route) => route.fulfill({ body: "" }));
  await page.goto("/");
  for (const count of [1, 2]) {
    await page.click("button");
    expect((await appductPage.waitForEvent("saved")).payload).toBe(count);
  }
  expect((await appductPage.expectEvent("saved", () => page.click("button"))).payload).toBe(3);
  await expect(appductPage.waitForEvent("saved", { timeoutMs: 50 })).rejects.toThrow(TimedOutError);
  expect((await appductPage.waitForEvent("saved", { since: 0 })).payload).toBe(1);

  const both = Promise.all([appductPage.waitForEvent("saved"), appductPage.waitForEvent("saved")]);
  for (const count of [4, 5]) await post(page, "saved", count);
  expect((await both).map((event) => event.payload).sort()).toEqual([4, 5]);
});

test("a wait begins at the latest call, even one that failed", async ({ page, appductPage }) => {
  await page.goto("/");
  await post(page, "saved", "before");
  await expect(appductPage.call("fail")).rejects.toMatchObject({ type: "tool_execution_error" });
  for (const word of ["first", "second"]) await post(page, "saved", word);
  expect((await appductPage.waitForEvent("saved")).payload).toBe("first");
  expect((await appductPage.waitForEvent("saved")).payload).toBe("second");
});

const opened = test.extend({ opened: [async ({ page }, use) => use(await page.goto("/?early")), { auto: true }] });
opened("it sees the startup of a page that another fixture opened", async ({ appductPage }) => {
  expect((await appductPage.waitForEvent("page_loaded")).payload).toBe("?early");
});

test("it follows its page through a redirect, a reload and another origin", async ({ page, appductPage, baseURL }) => {
  await appductPage.expectEvents(["page_loaded", "page_loaded"], () =>
    page.goto("/?redirect", { waitUntil: "commit" }),
  );
  await page.reload();
  await appductPage.waitForEvent("page_loaded");
  await page.goto(`${baseURL.replace("127.0.0.1", "localhost")}/?elsewhere`);
  expect(await appductPage.call("address")).toBe("?elsewhere");
  expect(await payloads(appductPage, "page_loaded")).toEqual(["?redirect", "?redirected", "?redirected", "?elsewhere"]);
});

test("another page of the test is not its page", async ({ page, context, appductPage }) => {
  await page.goto("/?own");
  await (await context.newPage()).goto("/?other");
  expect([await appductPage.call("address"), await payloads(appductPage)]).toEqual(["?own", ["?own"]]);
  expect((await sessions()).map((session) => session.sessionId)).toContain(appductPage.sessionId);
});

test("a call waits briefly for a tool that comes late", async ({ page, appductPage }) => {
  await page.goto("/");
  // This outlasts the daemon's own patience with a new run.
  await expect(appductPage.call("late")).rejects.toMatchObject({ type: "tool_not_found" });
  await page.evaluate(() => {
    setTimeout(() => window.sdk.registerTool({ name: "late", description: "Late.", handler: () => "here" }), 300);
  });
  expect(await appductPage.call("late")).toBe("here");
});

test("no event of a page slips past expectNoEvent", async ({ page, appductPage }) => {
  const briefly = { timeoutMs: 1 };
  await appductPage.expectNoEvent("deleted", () => page.goto("/"), briefly);
  await expect(appductPage.expectNoEvent("deleted", () => post(page, "deleted"), briefly)).rejects.toMatchObject({
    type: "unexpected_event",
  });
});

test("a page with no SDK is named as the cause", async ({ appductPage }) => {
  const error = await appductPage.tools().catch((error) => error);
  expect(error).toBeInstanceOf(NoSessionError);
  expect(error.message).toMatch(/about:blank.*page\.goto/);
});

test("FAILS", async ({ page, appductPage }) => {
  await page.goto("/");
  await post(page, "saved", { note: "x".repeat(1000) });
  await post(page, "deleted\u001b[2J");
  await appductPage.call("address");
  await page.evaluate(() => window.sdk.log("error", "The disk is full."));
  await appductPage.session();
  for (const path of ["/chatter", "/stock"]) await fetch(process.env.API + path);
  await expect.poll(async () => (await timeline("api", { text: "GET /stock" })).entries).toHaveLength(1);
  await appductPage.waitForEvent("never", { timeoutMs: 50 });
});

const throwUncaught = (page) => page.evaluate(() => void Promise.reject(new Error("no total")));

test("an uncaught error fails no test by default", async ({ page }) => {
  await page.goto("/");
  await Promise.all([page.waitForEvent("pageerror"), throwUncaught(page)]);
});

const strict = test.extend({ appductFailOnUncaught: true });
strict("a page with no error passes the check", ({ page }) => page.goto("/"));
strict("FAILS of an uncaught error", async ({ page }) => {
  await page.goto("/");
  await throwUncaught(page);
});
