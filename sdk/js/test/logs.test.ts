import { describe, expect, test } from "vitest";
import type { LogEntry } from "../src/core/logs";
import { draft, format } from "../src/observe/format";
import { PAGE_PROXIES } from "../src/observe/page-proxies";
import { describeFrames, parseFrames } from "../src/observe/stacks";
import { FakeApp, settle } from "./conformance/fake-app";

function connected(ack: object = { logs_received: 0 }) {
  const app = new FakeApp({ development: false, canPin: false });
  app.activate({ events_received: 0, ...ack });
  const { logs } = app.client.run;
  return {
    app,
    logs,
    /** Each log's message, and the type of each other frame, since the last look. */
    sent: () => app.frames.splice(0).flatMap((frame) => frame.logs?.map((log: any) => log.message) ?? frame.type),
    call: (handler: () => unknown, timeoutMs?: number) => {
      app.api.registerTool({ name: "tool", description: "A tool.", handler, timeoutMs });
      app.frames.pop();
      app.receive({ type: "tool_call", id: "c1", name: "tool", args: {} });
    },
    /** Records a log, and returns the function that finishes it. */
    begin: (message: string) => {
      const entry: LogEntry = { name: "log", level: "error", message };
      let resolve!: (value: unknown) => void;
      logs.record(entry, () => new Promise((given) => (resolve = given)));
      return () => (resolve((entry.message += " done")), settle());
    },
  };
}

test("a frame's path is from the project, where the dev server's root is a directory of it, as in Nuxt", () => {
  const files = ["_nuxt/tools.js", "/shop/shared/tax.js", "https://cdn.test/a.js"];
  const frames = files.map((file) => ({ name: "", file, line: 1, column: 2 }));
  const expected = ["app/tools.js:1:2", "/shop/shared/tax.js:1:2", "https://cdn.test/a.js:1:2"];
  expect(describeFrames(frames, "_nuxt/", "app/")).toEqual(expected);
});

describe("an unfinished log", () => {
  test("keeps its place, and holds up the reply", async () => {
    const { app, sent, call, begin } = connected();
    const finish = begin("first");
    call(() => app.api.log("info", "second"));
    expect(app.frames).toEqual([]);
    await finish();
    expect(app.frames.at(-1)).toMatchObject({ logs_after: 1 });
    expect(sent()).toEqual(["first done", "second", "tool_result"]);
  });

  test.each([
    [undefined, 2000],
    [1000, 500],
  ])("that never ends, behind a deadline of %s, holds it for %i ms", (timeoutMs, ms) => {
    const { app, sent, call, begin } = connected();
    call(() => void begin("slow"), timeoutMs);
    app.clock.advance(ms - 1);
    expect(sent()).toEqual([]);
    app.clock.advance(1);
    expect([sent(), app.errors]).toEqual([["slow", "tool_result"], []]);
  });

  test("is written before an event that followed it, and no earlier event waits for it", async () => {
    const { app, sent, begin } = connected();
    app.api.postEvent("before");
    const finish = begin("failure");
    app.api.postEvent("after");
    expect(sent()).toEqual(["event_batch"]);
    await finish();
    expect(sent()).toEqual(["failure done", "event_batch"]);
    begin("endless");
    app.api.postEvent("late");
    app.clock.advance(2000);
    expect(sent()).toEqual(["endless", "event_batch"]);
  });

  test("is written as it is when the app leaves, and so is the reply", () => {
    const { app, sent, call, begin } = connected();
    call(() => void begin("slow"));
    app.client.leave();
    expect(sent()).toEqual(["slow", "tool_result", "app_closing"]);
  });

  test("holds up at most 1,000 others", () => {
    const { app, sent, begin } = connected();
    begin("slow");
    for (let i = 0; i < 1000; i++) app.api.log("info", String(i));
    expect(sent()).toHaveLength(1001);
  });

  test("is followed by another look for rejections, though not for ever", async () => {
    const { logs, sent, call, begin } = connected();
    const turns: (() => void)[] = [];
    logs.watcher = { afterRejections: (run) => turns.push(run), sourceFrames: () => undefined };
    call(() => undefined);
    for (const message of ["one", "two"]) {
      const finish = begin(message);
      turns.shift()!();
      if (message === "two") begin("too late");
      await finish();
    }
    expect([sent(), turns]).toEqual([["one done", "two done", "tool_result"], []]);
  });
});

test("log takes a bad level and a message that is no text, and says so", () => {
  const { app } = connected();
  app.api.log("fatal" as never, { a: 1 } as never);
  expect([app.frames, app.errors]).toMatchObject([
    [{ logs: [{ level: "info", message: '{"a":1}' }] }],
    [{ code: "invalid_log" }],
  ]);
});

test("two failures that differ only in their bodies are not repeats", () => {
  const { app, logs } = connected();
  for (const body of ["no stock", "no card"]) {
    const request = { method: "GET", url: "/pay", ms: 1, body };
    logs.record({ name: "request", level: "error", message: "GET /pay 500 (1 ms)", request });
  }
  expect(app.frames.map((frame) => frame.logs[0].request.body)).toEqual(["no stock", "no card"]);
});

test("every field is cut to what the daemon takes", () => {
  const { app, logs } = connected();
  const long = "x".repeat(10_000);
  const request = { method: long, url: long, body: long, ms: 1 };
  logs.record({ name: "request", level: "error", message: long, stack: Array(40).fill(long), request });
  const [{ message, stack, request: cut }] = app.frames[0].logs;
  const lengths = [message, stack, stack[0], cut.method, cut.url, cut.body].map(({ length }) => length);
  expect(lengths).toEqual([4096, 16, 512, 128, 2048, 512]);
});

test.each([NaN, -1, "500", null])("a request's numbers never hold %s, which would end the session", (odd: any) => {
  const { app, logs } = connected();
  const request = { method: "GET", url: "/", ms: odd, status: odd, bytes: odd };
  logs.record({ name: "request", level: "info", message: "GET /", request });
  expect(app.frames[0].logs[0].request).toEqual({ method: "GET", url: "/", ms: 0 });
});

test("a burst's first logs are written at once, and the rest in batches, with a problem, or when the app returns", async () => {
  const { app, logs, sent } = connected();
  logs.batchesBursts = true;
  const numbers = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, n) => String(from + n));
  const say = (from: number, to: number) => numbers(from, to).forEach((text) => app.api.log("info", text));
  say(1, 40);
  expect([app.frames.length, sent()]).toEqual([5, numbers(1, 32)]);
  app.api.log("warn", "41");
  expect(sent()).toEqual(numbers(33, 41));
  say(42, 43);
  app.api.postEvent("paid");
  say(44, 45);
  expect(sent()).toEqual(["42", "43", "event_batch"]);
  await settle();
  say(46, 46);
  expect(sent()).toEqual(numbers(44, 46));
});

describe("exposeStore", () => {
  function exposed(initial: unknown, ack?: object) {
    const { app, sent } = connected(ack);
    const listeners = new Set<() => void>();
    let state = initial;
    const store = {
      getState: () => state,
      subscribe: (listener: () => void) => (listeners.add(listener), () => void listeners.delete(listener)),
    };
    const dispose = app.api.exposeStore("app", store);
    app.frames.length = 0;
    const set = (next: unknown) => ((state = next), listeners.forEach((listener) => listener()));
    const read = (path?: string) => {
      app.receive({ type: "tool_call", id: "c", name: "store_app", args: { path } });
      return app.frames.pop();
    };
    return { app, store, sent, set, read, dispose };
  }

  test("a value stays under its keys, and is marked for redaction", () => {
    const { read } = exposed({
      auth: { token: "abc" },
      items: [{ n: NaN }],
      byId: new Map([[7, new Set([1n])]]),
      add() {},
    });
    expect(read("auth.token")).toMatchObject({ result: { auth: { token: "abc" } }, redact: true });
    expect(read("items.0").result).toEqual({ items: { 0: { n: "NaN" } } });
    expect(read().result).toEqual({ auth: { token: "abc" }, items: [{ n: "NaN" }], byId: { 7: ["1"] } });
  });

  test.each([
    ["cart", 'The state has no "cart". Its keys are auth.'],
    ["auth.token.0", '"auth.token" has no "0". Its keys are none.'],
    ["auth.constructor", '"auth" has no "constructor". Its keys are token.'],
  ])("the path %s is refused", (path, message) => {
    const answer = exposed({ auth: { token: "abc" } }).read(path);
    expect(answer).toMatchObject({ error: { message: `RangeError: ${message}` }, redact: true });
  });

  test("a large or circular state is outlined, and can be read by its paths", () => {
    const rows = Array.from({ length: 5000 }, (_, id) => ({ id, text: "x".repeat(100), all: [] as unknown[] }));
    for (const row of rows) row.all = rows;
    const { read } = exposed({ rows, user: "ada" });
    const { result } = read();
    expect(result).toEqual({ rows: [...Array(50).fill("<3 keys>"), "<4950 more items>"], user: "ada" });
    expect(read("rows.4999.id").result).toEqual({ rows: { 4999: { id: 4999 } } });
  });

  test("a daemon that cannot redact gets nothing", () => {
    const answer = exposed({ token: "abc" }, {}).read();
    expect(answer.error.message).toContain("cannot redact");
    expect(JSON.stringify(answer)).not.toContain("abc");
  });

  test("changed keys are logged once, without values, until it is disposed", () => {
    const user = { name: "ada" };
    const { app, store, sent, set } = exposed({ user, cart: { items: [], total: 0 }, gone: 1 });
    const dispose = app.api.exposeStore("app", store);
    const next = { user, cart: { items: ["tea"], total: 0 }, added: 1 };
    set(next);
    set({ ...next });
    dispose();
    set({});
    expect(sent()).toEqual(["tool_registry_delta", "Changed cart.items, gone, added", "tool_registry_delta"]);
  });

  test("logging a change runs no getter of the state", () => {
    let reads = 0;
    const stateOf = (count: number) =>
      Object.defineProperty({ count }, "total", { enumerable: true, get: () => reads++ });
    const { sent, set } = exposed(stateOf(1));
    set(stateOf(2));
    expect([sent(), reads]).toEqual([["Changed count"], 0]);
  });

  test("a bad name or store throws", () => {
    const { app, store } = exposed({});
    expect(() => app.api.exposeStore("my store", store)).toThrow("name must be");
    expect(() => app.api.exposeStore("cart", undefined as never)).toThrow("it must be a store");
  });
});

describe("what is logged", () => {
  const circle: any = { a: 1 };
  circle.self = circle;
  const { proxy: revoked, revoke } = Proxy.revocable({}, {});
  revoke();

  test.each<[unknown[], string]>([
    [["%c%s has %d%% of %o", "color: red", "ada", 5, [1], "more"], "ada has 5% of [1] more"],
    [["%s and %s", 1], "1 and %s"],
    [["100%%"], "100%%"],
    [[], ""],
    [[undefined, null, 1n, Symbol("s"), Math.max], "undefined null 1 Symbol(s) [Function max]"],
    [[circle, revoked], '{"a": 1, "self": [Circular]} [Unreadable]'],
    [[new Headers({ cookie: "a=1" }), new Set(["x"])], 'Headers {"cookie": "a=1"} Set ["x"]'],
    [[new Error("outer", { cause: new TypeError("inner") })], "Error: outer, caused by TypeError: inner"],
    [[new Date(0), new URL("http://a/b"), new Uint8Array(9)], "1970-01-01T00:00:00.000Z http://a/b [Uint8Array]"],
    [[[[[[[1]]]]]], "[[[[[Array]]]]]"],
  ])("case %# is readable", (args, text) => expect(format(args)).toBe(text));

  test("runs none of the app's code", () => {
    const ran: string[] = [];
    const value = {
      get total() {
        return ran.push("getter");
      },
      toString: () => ran.push("toString"),
      toJSON: () => ran.push("toJSON"),
    };
    expect(format(["%s", value])).toContain('"total": [Getter]');
    expect(ran).toEqual([]);
  });

  test("runs no getter of an error, a function or a class", () => {
    const ran: string[] = [];
    const spied = <T extends object>(object: T, ...keys: PropertyKey[]) =>
      keys.reduce((each, key) => Object.defineProperty(each, key, { get: () => ran.push(String(key)) }), object);
    class Cart {}
    spied(Cart.prototype, Symbol.toStringTag);
    const values = [spied(new TypeError(), "stack", "cause", "message"), spied(() => 0, "name"), new Cart()];
    expect([format(values), ran]).toEqual(["TypeError: [Getter], caused by [Getter] [Function anonymous] [Cart]", []]);
    expect(format([new DOMException("late", "TimeoutError")])).toBe("TimeoutError: late");
  });

  test.each([1, 2, 3, 4, 5])("a page reads proxies later and all else at once, for seed %i", (seed) => {
    const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
    let traps = 0;
    const handler = new Proxy({}, { get: () => void traps++ });
    const outsideProxies: Record<string, unknown>[] = [];
    function grow(levels: number, isInProxy: boolean): [bare: unknown, wrapped: unknown] {
      if (levels === 0) return Array(2).fill(["[Unread]", 7, null][below(3)]) as [unknown, unknown];
      const isProxy = below(3) === 0;
      const parts = Array.from({ length: 1 + below(3) }, () => grow(levels - 1, isInProxy || isProxy));
      const [bare, wrapped] = [0, 1].map((side) => ({ list: parts.map((pair) => pair[side]) }));
      if (!isInProxy && !isProxy) outsideProxies.push(wrapped!);
      return [bare, isProxy ? new Proxy(wrapped!, handler) : wrapped];
    }
    const values = Array.from({ length: 12 }, () => grow(3, false));
    const logged = values.map(([, wrapped]) => wrapped);
    if (seed % 2) PAGE_PROXIES.lookAhead!(logged);
    const { complete } = draft(logged, PAGE_PROXIES);
    expect(traps).toBe(0);
    for (const object of outsideProxies) object.changed = true;
    expect(complete!()).toBe(format(values.map(([bare]) => bare)));
  });

  test("is bounded, however wide it is", () => {
    const wide = (levels: number): unknown => (levels ? Array(1000).fill(wide(levels - 1)) : "x".repeat(1e6));
    expect(format([wide(3), wide(0)]).length).toBeLessThan(3 * 4096);
  });
});

test.each([
  ["at async Object.pay (http://localhost/src/a.js?t=1:2:3)", "pay (http://localhost/src/a.js:2:3)"],
  ["at async http://localhost/a.js:2:3", "http://localhost/a.js:2:3"],
  ["pay@http://localhost/a.js:2:3", "pay (http://localhost/a.js:2:3)"],
  ["at Page (/shop/app/(cart)/page.js:2:3)", "Page (app/(cart)/page.js:2:3)"],
  ["at file:///shop/a.mjs:2:3", "a.mjs:2:3"],
  ["at pay (http://10.0.2.2:8081/index.bundle//&platform=android:2:3)", "pay (http://10.0.2.2:8081/index.bundle:2:3)"],
])("the frame %s is the app's", (line, text) => {
  const lines = [
    "at map (native)",
    "at get (/shop/node_modules/lib/index.js:1:1)",
    line,
    "at run (node:internal/x:1:1)",
  ];
  expect(describeFrames(parseFrames(lines), "/shop/")).toEqual([text]);
});
