// The built-in tools, in a development bundle from Metro, on React Native's own renderer.
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, inject, test, vi } from "vitest";
import { cleanUpAfterAll, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { locate, writeBabelConfig } from "../support/native-babel";
import { freePort } from "../support/project";
import { startShopApi } from "../support/shop-api";

const cleanUp = cleanUpAfterAll();
const projectDir = inject("projectDir");
let daemon: Daemon;
let phone: ReturnType<typeof startChild>;

beforeAll(async () => {
  cpSync("test/projects/native-screen", join(projectDir, "native-screen"), { recursive: true });
  writeBabelConfig(projectDir);
  // Metro alone, with no CLI around it, does not prepare a module for Fast Refresh.
  const plugins = [locate("react-refresh/babel")];
  writeFileSync(join(projectDir, "native-screen/.babelrc"), JSON.stringify({ plugins }));
  daemon = await Daemon.start({}, cleanUp);
  const port = await freePort();
  // Metro watches no files where CI is set.
  const env = { METRO_PORT: String(port), APPDUCT_STATE_DIR: daemon.dir, CI: undefined };
  const args = ["test/support/metro.cjs", projectDir, "", join(projectDir, "../unused"), "development+plugin"];
  startChild(process.execPath, args, { env, cleanUp });
  const url = `http://127.0.0.1:${port}/native-screen/index.bundle?platform=android&dev=true`;
  const bundle = await vi.waitFor(() => fetch(url), { timeout: 600_000, interval: 500 });
  expect(bundle.status, (await bundle.text()).slice(0, 2000)).toBe(200);
  phone = startChild(process.execPath, ["test/support/android.cjs", url], { cleanUp });
  const tools = () => daemon.request("tools.list").catch(() => phone.stdout + phone.stderr);
  await vi.waitFor(async () => expect(await tools()).toHaveProperty("tools"), 60_000);
}, 900_000);

let visits = 0;
const act = (...steps: object[]) => daemon.call("act", { steps });
/** The message with which one step fails, when it does not wait. */
const refused = (step: object) => act({ ...step, timeoutMs: 0 }).then(JSON.stringify, (error) => error.message);
const outline = async (narrowing = {}): Promise<string[]> => (await daemon.call("screen", narrowing)).outline;
const said = async () => (await outline({ find: "Said:" }))[0]?.replace("text Said: ", "");
const open = (screen: string, detail = "") => act({ goto: `shop://${screen}/${detail}/${++visits}` });

test("the outline has the roles, names, values and states", async () => {
  await open("form");
  expect(await outline()).toEqual([
    "scrollview",
    "  heading Checkout",
    "  text Total: 12 kr",
    "  img Logo",
    "  textbox Postcode",
    "  textbox Note",
    "  text Magic word",
    "  textbox Magic word",
    "  link Show password",
    "  textbox Card PIN",
    "  textbox Country = Norway [readonly]",
    "  switch Gift",
    "  button PAY [disabled]",
  ]);
});

test("a form is filled and sent, with the keyboard in the way", async () => {
  await open("form");
  expect(await refused({ click: "button Pay" })).toContain("its target is disabled");
  expect(await refused({ fill: "Country", text: "x" })).toContain("its target is read-only");
  await act(
    { fill: "textbox Note", text: "Ring twice" },
    { press: "Backspace" },
    { fill: "textbox Postcode", text: "01x5999" },
    { press: "0" },
    { press: "Enter" },
    { click: "switch Gift" },
    { click: "textbox Note" },
    { click: "button Pay" },
  );
  expect(await outline()).toEqual(
    expect.arrayContaining(["  textbox Postcode = 0150", "  textbox Note = Ring twic", "  switch Gift [checked]"]),
  );
  expect(await said()).toBe("left the note, submitted 0150, left the note, paid with 0 characters");
  // The native field follows the app, which took the x out.
  expect(phone.stdout).toMatch(/shows "Ring twic"[^]*shows "01x5"[^]*shows "015"/);
});

test("a password reaches the app, and is in no answer nor in the timeline", async () => {
  await open("form");
  const answer = await act(
    { click: "Show password" },
    { fill: "Card PIN", text: "q8z" },
    { fill: "textbox Magic word", text: "tr0ub4dor" },
    { fill: "textbox Postcode", text: "7391" },
    { click: "Pay" },
  );
  expect(await said()).toBe("paid with 9 characters");
  const screen = await outline();
  expect(screen).toContain("  text You typed •••");
  const timeline = JSON.stringify(await daemon.request("timeline.read"));
  expect(timeline).toContain('"text":"7391"');
  expect(JSON.stringify([answer, screen]) + timeline).not.toMatch(/tr0ub4dor|q8z/);
});

test("a click is a touch, which the responder system hands out", async () => {
  await open("touches");
  expect((await outline()).join("\n")).not.toMatch(/Not displayed|Behind|Put away/);
  expect(await refused({ click: "Sold out" })).toContain("is disabled");
  expect(await refused({ click: "Ghost" })).toContain("pointerEvents");
  expect(await refused({ click: "text Read the terms first" })).toContain("nothing there listens");
  const { notes } = await act(
    { click: "#like" },
    { click: "button Card" },
    { click: "link terms" },
    { click: "Inner" },
  );
  expect(await said()).toBe("down, liked, card, terms, captured");
  expect(notes).toEqual(["A view around the target took the touch."]);
});

test("what a listener throws is the app's uncaught error", async () => {
  await open("touches");
  await act({ click: "Crash" });
  const { logs } = await daemon.request("logs.since", { name: "error.uncaught" });
  expect(JSON.stringify(logs)).toMatch(/SyntaxError.*App\.js:/);
  // LogBox now has something to show, and is not the app.
  expect((await outline()).join()).not.toContain("JSON");
});

test("a Modal covers the screen until it is closed", async () => {
  await open("dialogs");
  await act({ click: "Open" });
  expect(await outline()).toEqual(["dialog [modal]", "  button AGREE"]);
  expect(await refused({ click: "Remove" })).toContain("A dialog covers the rest of the screen");
  await act({ press: "Back" }, { gone: "dialog" }, { click: "Open" }, { click: "Agree" }, { press: "Back" });
  expect(await said()).toBe("agreed, went back");
});

test("an Alert is answered and reported, and opens natively once the call is over", async () => {
  await open("dialogs");
  expect((await act({ click: "Remove" })).notes).toEqual([
    "An Alert was not answered: Remove it? This is final.",
    "To choose, give the step an option: Keep, Delete",
  ]);
  expect(await said()).toBeUndefined();
  await act({ click: "Remove", option: "Keep" }, { click: "Remove", option: "Delete" });
  await act({ click: "Remove", accept: true }, { click: "Remind me" });
  expect(await said()).toBe("deleted, deleted");
  await expect.poll(() => phone.stdout.match(/\[native\] alert .*/g)).toEqual(["[native] alert Later"]);
});

test("a FlatList renders the rows that it is scrolled to", async () => {
  await open("list");
  expect(await refused({ click: "Row 299" })).toContain("is not on the screen");
  await act({ scroll: "bottom" }, { click: "Row 299" });
  expect(await said()).toBe("the end, Row 299");
  expect((await act({ scroll: "down", on: "Orders" })).notes).toEqual(["It scrolls no further that way."]);
  await act({ scroll: "top" }, { gone: "link Row 299" }, { scroll: "down" }, { wait: "Row 25" }, { scroll: "Row 25" });
  await act({ wait: "Row 42" });
});

test.each([
  [{ hover: "Pay" }, "no hover"],
  [{ select: "Gift", option: "Yes" }, "no select"],
  [{ fill: "Gift", text: "x" }, "not a TextInput"],
  [{ press: "Tab", on: "Note" }, "no such key"],
  [{ press: "Enter" }, "no field has the focus"],
  [{ press: "Back" }, "would leave the app"],
  [{ scroll: "left" }, "nothing there scrolls"],
  [{ goto: "/cart" }, "a whole link"],
  [{ goto: "shop:///?appduct=abc" }, "would replace this session"],
])("%j is refused: %s", async (step, cause) => {
  await open("form");
  expect(await refused(step)).toContain(cause);
  expect(phone.stdout).not.toContain("left the app");
});

test("act waits for a request, and requests has both its bodies", async () => {
  const url = `${await startShopApi()}/orders`;
  await open("order", encodeURIComponent(url));
  expect((await act({ click: "Order" })).changed).toEqual([expect.stringContaining('Said: 500 {"error":"card')]);
  expect((await daemon.call("requests", { url: "*/orders" })).requests).toMatchObject([
    { request: { body: { sku: "B2" } }, response: { body: { error: "card processor is down" } } },
  ]);
});

test("a mock answers fetch and XMLHttpRequest, and the screen says that it is on", async () => {
  const url = `${await startShopApi()}/orders`;
  await open("order", encodeURIComponent(url));
  await daemon.call("mock", { url: "*/orders", status: 201, body: { id: 7 } });
  await act({ click: "Order" });
  expect(await said()).toBe('201 {"id":7}');
  expect((await daemon.call("screen")).notes).toEqual([expect.stringContaining("A mock is on")]);
  const code = `new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open("GET", "${url}");
    xhr.responseType = "json";
    xhr.onloadend = () => resolve([xhr.status, xhr.response]);
    xhr.send();
  })`;
  expect(await daemon.call("evaluate", { code })).toEqual([201, { id: 7 }]);
  await daemon.call("mock", { url: "*/orders", fail: true });
  expect((await daemon.call("evaluate", { code }))[0]).toBe(0);
  await daemon.call("mock", { clear: true });
  expect((await daemon.call("evaluate", { code }))[0]).toBe(500);
});

test("a request that never ends does not hang act, which names it", async () => {
  await open("order", encodeURIComponent(`${await startShopApi()}/silent`));
  expect(await act({ click: "Order" })).toEqual({
    notes: [expect.stringMatching(/^POST .*silent is still pending/)],
    changed: ["- button ORDER", "+ progressbar"],
  });
});

test("Fast Refresh keeps the state of a screen that has been worked", async () => {
  await open("form");
  await act({ fill: "Postcode", text: "0150" });
  const app = join(projectDir, "native-screen/App.js");
  writeFileSync(app, readFileSync(app, "utf8").replace(">Checkout<", ">Till<"));
  await act({ wait: "heading Till", timeoutMs: 30_000 });
  expect(await outline()).toContain("  textbox Postcode = 0150 [focused]");
});
