// The built-in tools for requests, on React Native's own fetch and XMLHttpRequest, in a development bundle from Metro.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, inject, onTestFinished, test, vi } from "vitest";
import { cleanUpAfterAll, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { freePort } from "../support/project";
import { FAILURE, startShopApi } from "../support/shop-api";

const APP = `
  import { LogBox } from "react-native";
  globalThis.LogBox = LogBox;
  globalThis.xhr = (url, settings, then) => new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), settings);
    const seen = [];
    for (const type of ["readystatechange", "load", "error", "abort", "timeout"]) {
      request.addEventListener(type, () => seen.push(type + request.readyState));
    }
    request.onloadend = () => resolve([seen.join(), request.status, request.status && request.response]);
    request.open("GET", url);
    request.send();
    then?.(request);
  });`;

const cleanUp = cleanUpAfterAll();
const projectDir = inject("projectDir");
let daemon: Daemon;

beforeAll(async () => {
  writeFileSync(join(projectDir, "native-network.js"), APP);
  daemon = await Daemon.start({}, cleanUp);
  const port = await freePort();
  const args = ["test/support/metro.cjs", projectDir, "", join(projectDir, "../unused"), "development+plugin"];
  startChild(process.execPath, args, { env: { METRO_PORT: String(port), APPDUCT_STATE_DIR: daemon.dir }, cleanUp });
  const url = `http://127.0.0.1:${port}/native-network.bundle?platform=android&dev=true`;
  const bundle = await vi.waitFor(() => fetch(url), { timeout: 600_000, interval: 500 });
  expect(bundle.status, (await bundle.text()).slice(0, 2000)).toBe(200);
  const phone = startChild(process.execPath, ["test/support/android.cjs", url], { cleanUp });
  const tools = () => daemon.request("tools.list").catch(() => phone.stdout + phone.stderr);
  await vi.waitFor(async () => expect(await tools()).toHaveProperty("tools"), 60_000);
}, 900_000);

const run = (code: string) => daemon.call("evaluate", { code });
const mock = (args: object) => {
  onTestFinished(() => daemon.call("mock", { clear: true }));
  return daemon.call("mock", args);
};

test("a fetch is one request, with its headers and bodies", async () => {
  const api = await startShopApi({ "/cart": '{"items":2}' });
  await run(`const form = new FormData();
    form.append("password", "PLANTED-in-form");
    await fetch("${api}/pay", { method: "POST", headers: { "X-Shop": "7" }, body: '{"sum":1}' });
    await fetch("${api}/cart", { method: "POST", body: form });`);
  expect((await daemon.call("requests", { url: `${api}/*` })).requests).toMatchObject([
    {
      request: { headers: { "x-shop": "7" }, body: { sum: 1 } },
      response: { body: { ...JSON.parse(FAILURE), api_key: "[redacted]" } },
    },
    { request: { body: { password: "[redacted]" } }, response: { body: { items: 2 } } },
  ]);
});

test("a mocked request goes through what a real one goes through", async () => {
  const api = await startShopApi();
  const all = `return [await xhr("${api}/ok"), await xhr("${api}/pay", { responseType: "json" }), await xhr("${api}/cut"),
    await xhr("${api}/silent", {}, (request) => request.abort()), await (await fetch("${api}/ok")).text(),
    await (await fetch("${api}/pay")).json(), await fetch("${api}/cut").catch(String)]`;
  const real = await run(all);
  await mock({ url: "/ok", delayMs: 10 });
  await mock({ url: "/pay", status: 500, body: FAILURE });
  await mock({ url: "/cut", fail: true });
  expect((await mock({ url: "/silent", delayMs: 600_000 })).note).toContain("no storage");
  expect(await run(all)).toEqual(real);
  const { requests } = await daemon.call("requests");
  expect(requests.slice(-7)).toEqual(Array(7).fill(expect.stringContaining("mock")));
});

test("a rejection that goes to LogBox alone, as before React Native 0.82, is logged", async () => {
  await run(`LogBox.addLog({
    level: "warn",
    message: { content: "Possible unhandled promise rejection (id: 0):\\nTypeError: no receipt", substitutions: [] },
    componentStack: [],
    stack: "TypeError: no receipt\\n    at save (app.js:3:9)",
    category: "possible_unhandled_promise_rejection",
  })`);
  expect((await daemon.request("logs.since", { name: "error.rejection" })).logs).toMatchObject([
    { level: "error", message: "TypeError: no receipt", stack: ["save (app.js:3:9)"] },
  ]);
});
