// The built-in tools `requests`, `mock` and `evaluate`, and what else a page's logs and digests say of its failures.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, onTestFinished, test } from "vitest";
import { bundle } from "../support/bundle";
import { Daemon } from "../support/daemon";
import { open } from "../support/dev-pages";

const APP = `
  import { observe, postEvent, registerEvent, registerTool } from "appduct";
  observe();
  window.first = fetch("/ok?first").then((response) => response.text(), String);
  window.xhr = (url, { body, ...settings } = {}, then) => new Promise((resolve) => {
    const request = Object.assign(new XMLHttpRequest(), settings);
    const seen = [];
    for (const type of ["readystatechange", "load", "error", "abort", "timeout", "loadend"]) {
      request.addEventListener(type, () => seen.push(type + request.readyState));
    }
    request.onloadend = () => resolve({ seen: seen.join(), status: request.status, response: request.response });
    request.open("POST", url);
    request.setRequestHeader("Authorization", "Bearer PLANTED-in-xhr");
    request.send(body);
    then?.(request);
  });
  registerEvent({ name: "paid", description: "The payment was tried." });
  const pay = () => void fetch("/refuse").then(() => postEvent("paid"));
  registerTool({ name: "pay", description: "Pay.", handler: pay });
  function price() { throw new RangeError("no price"); }
  function total() { try { price(); } catch (cause) { throw new Error("no total", { cause }); } }
  registerTool({ name: "total", description: "Fail.", handler: total });`;
const REFUSAL = '{"error":"blåbær are sold out"}';

let script: string;
beforeAll(async () => {
  writeFileSync(join(inject("projectDir"), "network.mjs"), APP);
  script = await bundle("network.mjs", { format: "esm", conditions: ["development"], sourcemap: "inline" });
});

async function start({ policy = "", head = "" } = {}) {
  const served: string[] = [];
  const server = createServer((request, response) => {
    const path = request.url!.split("?")[0]!;
    served.push(request.url!);
    const type = { "/": "text/html", "/app.js": "text/javascript" }[path] ?? "application/json";
    response.setHeader("Content-Type", type).setHeader("Content-Security-Policy", policy);
    if (path === "/")
      response.end(`<link rel="icon" href="data:,">${head}<script type="module" src="/app.js"></script>`);
    else if (path === "/app.js") response.end(script);
    else if (path === "/ok") response.end("fine");
    else if (path === "/echo") request.pipe(response);
    else if (path === "/cut") request.socket.destroy();
    else if (path === "/refuse") {
      response.writeHead(422).flushHeaders();
      setTimeout(() => response.end(REFUSAL), 30);
    } else if (path !== "/silent") response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const daemon = await Daemon.start();
  const link = await daemon.link("web");
  const page = await open(
    `http://127.0.0.1:${(server.address() as AddressInfo).port}/#appduct=${link.deepLinkPayload}`,
  );
  await daemon.ready(link.sessionId);
  const logs = async (filter: object): Promise<any[]> => (await daemon.request("logs.since", filter)).logs;
  const lines = async (filter: object) => (await logs(filter)).map(({ message }) => message.replace(/\d+ ms/, "N"));
  return { daemon, page, served, logs, lines, run: (code: string) => daemon.call("evaluate", { code }) };
}

describe("requests", () => {
  test("gives headers and bodies in both directions, redacted, and only when asked", async () => {
    const { daemon, page, logs } = await start();
    await page.evaluate(`(async () => {
      const body = JSON.stringify({ user: "ada", password: "PLANTED-in-body" });
      const headers = { Authorization: "Bearer PLANTED-in-header", "X-Shop": "7" };
      await (await fetch("/echo?a", { method: "POST", headers, body })).json();
      await (await fetch(new Request("/echo?b", { method: "PUT", headers, body }))).text();
      await xhr("/echo?c", { body, responseType: "blob" });
      const form = new FormData();
      form.append("password", "PLANTED-in-form");
      form.append("photo", new File(["x"], "me.png"));
      await fetch("/ok?token=PLANTED-in-url", { method: "POST", body: form });
    })()`);
    const [body, headers] = [{ user: "ada", password: "[redacted]" }, { authorization: "[redacted]" }];
    const exchange = {
      request: { headers, body },
      response: { headers: { "content-type": "application/json" }, body },
    };
    expect(await daemon.call("requests", { url: "/echo" })).toMatchObject({ requests: [exchange, exchange, exchange] });
    expect((await daemon.call("requests", { url: "*token*" })).requests).toMatchObject([
      { request: { body: { password: "[redacted]", photo: "<file me.png>" } }, response: { body: "fine" } },
    ]);
    expect(JSON.stringify(await daemon.call("requests", { url: "*" }))).not.toContain("PLANTED");
    expect(JSON.stringify(await logs({}))).not.toMatch(/ada|x-shop/);
    expect(await daemon.call("requests", { url: "/nowhere" })).toMatchObject({ requests: [], others: { length: 5 } });
  });

  test("keeps within its bounds, and never forgets a request that hangs", async () => {
    const { daemon, run, lines } = await start();
    await run(`fetch("/silent"); for (let i = 0; i < 110; i++) await fetch("/ok?" + i);
      await (await fetch("/echo", { method: "POST", body: '"'.repeat(1e6) })).text();`);
    const { requests } = await daemon.call("requests");
    expect([requests.length, requests[0], requests[1]]).toEqual([
      32,
      "… 69 earlier",
      expect.stringMatching(/^GET \/silent pending/),
    ]);
    const cut = { body: `${'"'.repeat(7999)}…`, note: "The body is cut at 8000 characters." };
    expect((await daemon.call("requests", { url: "*" })).requests).toMatchObject([{ request: cut, response: cut }]);
    await expect.poll(() => lines({ name: "request" })).toContain("GET /silent pending (N)");
  });
});

describe("mock", () => {
  test("answers, fails and delays a fetch, and the logs mark each", async () => {
    const { daemon, run, served, lines } = await start();
    await daemon.call("mock", { url: "/cart/*", status: 500, body: { error: "down" } });
    await daemon.call("mock", { url: "/cart/*", method: "delete", status: 204 });
    await daemon.call("mock", { url: "*/pay", fail: true });
    await daemon.call("mock", { url: "/silent", delayMs: 600_000 });
    await daemon.call("mock", { url: "/ok", delayMs: 20 });
    const code = `const cart = await fetch("cart/1?full");
      return [cart.status, await cart.json(), new URL(cart.url).pathname, (await fetch("/cart/1", { method: "DELETE" })).status,
        await fetch("/pay").catch(String), await (await fetch("/ok?late")).text(),
        await fetch("/silent", { signal: AbortSignal.timeout(1) }).catch((error) => error.name)]`;
    expect(await run(code)).toEqual([
      500,
      { error: "down" },
      "/cart/1",
      204,
      "TypeError: Failed to fetch",
      "fine",
      "TimeoutError",
    ]);
    expect(served.filter((url) => !/^\/(app.js)?$/.test(url))).toEqual(["/ok?first", "/ok?late"]);
    expect((await lines({ name: "request" })).slice(1, 5)).toEqual([
      "GET cart/1?full 500 (N, mocked)",
      "DELETE /cart/1 204 (N, mocked)",
      "GET /pay failed (N, mocked): TypeError: Failed to fetch",
      "GET /ok?late 200 (N, delayed by a mock)",
    ]);
  });

  test("takes an XMLHttpRequest through what a real one goes through", async () => {
    const { daemon, run, served } = await start();
    const all = `return [await xhr("/refuse"), await xhr("/refuse", { responseType: "json" }), await xhr("/cut"),
      (await xhr("/refuse", { responseType: "arraybuffer" })).response.byteLength, await xhr("/ok"),
      await xhr("/silent", { timeout: 20 }), await xhr("/silent", {}, (request) => request.abort())]`;
    const real = await run(all);
    await daemon.call("mock", { url: "/refuse", status: 422, body: REFUSAL });
    await daemon.call("mock", { url: "/cut", fail: true });
    await daemon.call("mock", { url: "/ok", delayMs: 10 });
    await daemon.call("mock", { url: "/silent", delayMs: 600_000 });
    served.length = 0;
    expect([await run(all), served]).toEqual([real, ["/ok"]]);
    const reused = `const request = new XMLHttpRequest();
      ["/refuse", "/echo"].map((url) => (request.open("POST", url, false), request.send("again"), request.responseText))`;
    expect(await run(reused)).toEqual([REFUSAL, "again"]);
  });

  test("meets a reloaded page's first request, until it is cleared or the daemon is lost", async () => {
    const { daemon, page, run } = await start();
    const firstAfterReload = async () => (await page.reload(), page.evaluate("first"));
    await daemon.call("mock", { url: "/ok", body: "mocked" });
    await run('addEventListener("pagehide", () => sessionStorage.clear())');
    await daemon.call("reload");
    expect([await run("first"), await firstAfterReload()]).toEqual(["mocked", "mocked"]);
    expect(await daemon.call("mock", { url: "/ok", clear: true })).toEqual({ mocks: [] });
    expect(await firstAfterReload()).toBe("fine");
    await daemon.call("mock", { url: "/ok", body: "mocked" });
    await daemon.stop("SIGKILL");
    await expect.poll(() => page.evaluate('fetch("/ok").then((response) => response.text())')).toBe("fine");
    expect(await firstAfterReload()).toBe("fine");
  });

  test("refuses what makes no sense, and keeps the mocks that are on", async () => {
    const { daemon } = await start();
    await daemon.call("mock", { url: "/a", fail: true });
    for (const [args, said] of [
      [{ url: "/b" }, "needs a `status`"],
      [{ status: 500 }, "needs a `url`"],
      [{ url: "/b", status: 99 }, "tool_input_validation_error"],
      [{ url: "/b", status: 204, body: "x" }, "no body"],
      [{ url: "/b", status: 500, fail: true }, "leave `fail` out"],
      [{ url: "/b", clear: true }, "On now: /a fails"],
    ] as const) {
      await expect(daemon.call("mock", args)).rejects.toThrow(said);
    }
    expect(await daemon.call("mock")).toEqual({ mocks: ["/a fails"] });
  });
});

describe("evaluate", () => {
  test("runs code in any form, once, and shows any value", async () => {
    const { run } = await start({ head: '<p id="total" class="big">12  kr</p>' });
    for (const [code, value] of [
      ["{ a: 1, password: 'PLANTED-1' } // a comment", { a: 1, password: "[redacted]" }],
      ["function twice(n) { return 2 * n; }\nconst n = 2; twice(n);", 4],
      ["const response = await fetch('/ok'); return response.status", 200],
      ["await first;", "fine"],
      ["async () => document.querySelectorAll('p')", ["<p#total.big> 12 kr"]],
      ["[new Map([['a', new Set([1n])]]), NaN, new Error('no')]", [{ a: ["1"] }, "NaN", "Error: no"]],
      ["const circle = { a: 1 }; circle.self = circle", '{"a": 1, "self": [Circular]}'],
      ["Array(1e6).fill(0)", expect.stringMatching(/… 999900 more\]$/)],
      ["undefined", null],
    ]) {
      expect(await run(code), code).toEqual(value);
    }
    await expect(run("window.runs = (window.runs ?? 0) + 1; JSON.parse('{')")).rejects.toThrow("SyntaxError");
    await expect(run("window.runs++; )")).rejects.toThrow(/SyntaxError.*Nothing ran/);
    expect(await run("runs")).toBe(1);
  });

  test("says when the page's policy forbids it, and blocked scripts are problems", async () => {
    const { run, page, lines } = await start({ policy: "script-src 'self'", head: "<script>1</script>" });
    await page.evaluate('document.head.append(Object.assign(document.createElement("script"), { text: "2" }))');
    const blocked = "The Content-Security-Policy's script-src-elem blocked inline code";
    await expect.poll(() => lines({ name: "error.csp", problems: true })).toEqual([blocked, blocked]);
    await expect(run("1")).rejects.toThrow(/Content-Security-Policy forbids.*'unsafe-eval'/);
  });
});

describe("the logs and the digest", () => {
  test("have a failure whose body is never read, when its event ends the wait", async () => {
    const { daemon } = await start();
    for (let round = 0; round < 20; round++) {
      const { problems } = await daemon.request("tools.call", { name: "pay", args: {}, waitFor: { name: "paid" } });
      expect(problems?.lines).toEqual([expect.stringMatching(/\/refuse 422.*sold out/)]);
    }
  });

  test("have the body of a failed XMLHttpRequest, however it is read", async () => {
    const { run, logs } = await start();
    await run('for (const responseType of ["blob", "arraybuffer", "json"]) await xhr("/refuse", { responseType });');
    expect((await logs({ problems: true })).map(({ request }) => request.body)).toEqual(Array(3).fill(REFUSAL));
  });

  test("take a request that a reload cuts off for no error", async () => {
    const { daemon, run, served, lines } = await start();
    await run('fetch("/silent?a"); void xhr("/silent?b")');
    await expect.poll(() => served).toContain("/silent?b");
    // Some browsers fail them as the navigation begins, and others as the page goes.
    await run('addEventListener("beforeunload", () => void fetch("http://127.0.0.1:" + location.port + "/cut"))');
    await daemon.call("reload");
    await run("first");
    expect(await lines({ problems: true })).toEqual([]);
  });

  test("have what an AggregateError, an Event and a logged error say", async () => {
    const { run, logs, lines } = await start();
    await run('void Promise.any([Promise.reject(new TypeError("a")), Promise.reject("b")])');
    await run('void new Promise((_, onerror) => Object.assign(new Image(), { onerror, src: "/logo.png" }))');
    await expect
      .poll(() => lines({ name: "error.rejection" }))
      .toEqual([
        'AggregateError: All promises were rejected [TypeError: a, "b"]',
        expect.stringMatching(/^Event "error" on <img> http.*\/logo.png$/),
      ]);
    await run('try { xhr("/ok", null); } catch (error) { console.log("x", error); }');
    expect(await logs({ name: "console" })).toMatchObject([
      { level: "info", stack: expect.arrayContaining([expect.stringContaining("network.mjs:5")]) },
    ]);
  });

  test("leave a handler's cause to its error, with the frames of both", async () => {
    const { daemon } = await start();
    await expect(daemon.call("total")).rejects.toMatchObject({
      message: "tool_execution_error: Error: no total, caused by RangeError: no price",
      cause: {
        name: "Error",
        stack: [expect.stringMatching(/total.*\(network.mjs:21:/)],
        cause: { name: "RangeError", message: "no price", stack: { 0: expect.stringContaining("network.mjs:20:") } },
      },
    });
  });
});
