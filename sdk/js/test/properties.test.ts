import { expect, test } from "vitest";
import { formatAddress } from "../src/core/address";
import { decodeBase64Url, encodeBase64Url } from "../src/core/base64url";
import { utf8Length } from "../src/core/text";
import { FakeApp, settle } from "./conformance/fake-app";
import { fixtures } from "./conformance/fixtures";

function seeded(seed: number) {
  const below = (limit: number) => Math.floor(((seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647) * limit);
  const pick = <T>(items: readonly T[]) => items[below(items.length)] as T;
  const many = <T>(count: number, make: () => T) => Array.from({ length: count }, make);
  return { below, pick, many };
}

test("the codecs agree with Node's", () => {
  const { below, pick, many } = seeded(1);
  for (let round = 0; round < 2000; round++) {
    const bytes = many(below(70), () => below(256));
    const encoded = Buffer.from(bytes).toString("base64url");
    expect([encodeBase64Url(bytes), decodeBase64Url(encoded)]).toEqual([encoded, bytes]);

    const text = many(below(20), () => pick(["a", "\x7f", "\x80", "\u07ff", "\u0800", "\uffff", "😀"])).join("");
    expect(utf8Length(text)).toBe(Buffer.byteLength(text));

    const groups = many(8, () => pick([0, 0, 0, 1, 0x10, 0xa00]));
    const { hostname } = new URL(`ws://[${groups.map((group) => group.toString(16)).join(":")}]`);
    expect(`[${formatAddress(groups.flatMap((group) => [group >> 8, group & 255]))}]`).toBe(hostname);
  }
});

test("a damaged link is dialled or reported, and never throws", () => {
  const { below, pick } = seeded(2);
  for (let round = 0; round < 2000; round++) {
    const chars: string[] = Array.from(fixtures.scenarios.link);
    chars.splice(below(chars.length), below(3), pick(["", "A", "_", "%", "&", "#", "=", "\ud83d"]));
    const app = new FakeApp();
    void app.api.connect(chars.join(""));
    expect(app.dials.length + app.errors.filter((error) => error.name === "AppductError").length).toBe(1);
  }
});

test("nothing that the daemon sends throws, or spoils the session", async () => {
  const { pick } = seeded(3);
  const odd = [undefined, null, true, -1, 1e308, "", "c1", "tool", "__proto__", "x".repeat(5000), [], {}, { a: [] }];
  const app = new FakeApp();
  app.api.registerTool({ name: "tool", description: "A tool.", inputSchema: { required: ["a"] }, handler: () => 1 });
  void app.api.connect(fixtures.scenarios.link);
  app.accept();
  for (let round = 0; round < 5000; round++) {
    const fields = ["id", "name", "args", "reason", "resume_token", "grace_s", "keepalive_interval_s"];
    const type = pick(["tool_call", "tool_cancel", "session_ack", "constructor", 7]);
    app.receive({ type, status: "ok", ...Object.fromEntries(fields.map((field) => [field, pick(odd)])) });
  }
  app.receive({ type: "tool_call", id: "last", name: "tool", args: { a: 1 } });
  await settle();
  expect(app.frames.at(-1)).toMatchObject({ id: "last", result: 1 });
  expect(app.frames.filter((frame) => frame.error?.message.length > 4096)).toEqual([]);
});

test("through any run of changes and losses, the daemon gets the app's events and declarations", () => {
  const { below, pick } = seeded(4);
  const app = new FakeApp({ development: false, canPin: false });
  const declared = new Map<string, () => void>();
  const disposers: (() => void)[] = [() => undefined];
  let posted = 0;
  app.activate();
  const resume = () => {
    app.clock.advance(250);
    app.accept();
    app.ack();
  };
  const actions = [
    () => {
      const name = `e${below(8)}`;
      declared.set(name, app.api.registerEvent({ name, description: "An event." }));
      disposers.push(declared.get(name)!);
    },
    () => {
      const dispose = pick(disposers.slice(-10));
      dispose();
      declared.forEach((current, name) => current === dispose && declared.delete(name));
    },
    () => app.api.postEvent("counted", posted++),
    () => (app.api.getState() === "active" ? app.socket.events.closed(1006, "") : resume()),
  ];
  let atDaemon = new Set<string>();
  let received = 0;
  for (let round = 0; round < 3000; round++) {
    pick(actions)();
    for (const frame of app.frames.splice(0)) {
      if (frame.events) atDaemon = new Set(frame.events.map((event: any) => event.name));
      if (frame.operation === "upsert") atDaemon.add(frame.event.name);
      if (frame.operation === "remove") atDaemon.delete(frame.name);
      if (frame.type === "event") expect(frame.payload).toBe(received++);
    }
    if (app.api.getState() === "active") expect([[...atDaemon], received]).toEqual([[...declared.keys()], posted]);
  }
});

test("through losses, crashes and stalls, a daemon gets each event under its number, and an answer after them", () => {
  const { below, pick } = seeded(5);
  const app = new FakeApp({ development: false, canPin: false });
  let posted = 0;
  let received = 0;
  app.api.registerTool({ name: "count", description: "A tool.", handler: () => posted });
  app.activate({ events_received: 0 });
  const read = () => {
    app.socket.stalledBytes = undefined;
    for (const frame of app.frames.splice(0)) {
      if (frame.type === "tool_result") expect([frame.after, frame.result <= received]).toEqual([frame.result, true]);
      if (frame.type !== "event_batch") continue;
      expect(frame.first).toBe(received + 1);
      for (const event of frame.events) expect(event.payload.n).toBe(++received);
    }
  };
  const reconnect = () => {
    app.socket.events.closed(1006, "");
    app.frames.length = 0;
    app.clock.advance(250);
    app.accept();
    app.ack({ events_received: received });
  };
  const post = () => app.api.postEvent("counted", { n: ++posted, padding: "x".repeat(pick([0, 0, 0, 10, 30_000])) });
  const actions = [
    ...Array(6).fill(post),
    read,
    reconnect,
    () => below(10) === 0 && ((received = 0), reconnect()),
    () => (app.socket.stalledBytes ??= pick([0, 250_000, 300_000])),
    () => app.receive({ type: "tool_call", id: "c1", name: "count", args: {} }),
  ];
  for (let round = 0; round < 1000; round++) pick(actions)();
  read();
  app.clock.advance(10);
  read();
  expect([received, app.errors]).toEqual([posted, []]);
});

test("`after` gives the app's own order back, through repeats, late logs, stalls and lost sockets", async () => {
  for (let seed = 1; seed <= 20; seed++) {
    const { below, pick } = seeded(seed);
    const app = new FakeApp();
    app.activate({ events_received: 0, logs_received: 0 });
    const hasLateLogs = seed % 2 === 0;
    const happened: string[] = [];
    const finishes: ((value: unknown) => void)[] = [];
    const [events, logs]: [any[], any[]] = [[], []];
    function read(): void {
      for (const frame of app.frames.splice(0)) {
        frame.events?.forEach((event: any, index: number) => (events[frame.first - 1 + index] = event));
        frame.logs?.forEach((log: any, index: number) => {
          // No later event has overtaken it, unless one of the logs had to wait.
          if (!hasLateLogs) expect(log.after, `seed ${seed}`).toBeGreaterThanOrEqual(events.length);
          logs[frame.first - 1 + index] = log;
        });
      }
    }
    function log(finish?: () => Promise<unknown>): void {
      const message = pick(["a", "a", "b"]);
      happened.push(message);
      app.client.run.logs.record({ name: "log", level: "info", message }, finish);
    }
    const actions: (() => unknown)[] = [
      log,
      log,
      () => hasLateLogs && log(() => new Promise((resolve) => finishes.push(resolve))),
      () => (finishes.shift()?.(null), settle()),
      () => app.api.postEvent(`e${happened.push(`e${happened.length + 1}`)}`),
      () => (app.socket.stalledBytes = pick([undefined, 2 ** 20])),
      () => app.clock.advance(below(15)),
      () => {
        app.socket.events.closed(1006, "");
        app.clock.advance(250);
        app.accept();
        app.frames.length = 0;
        events.length = below(events.length + 1);
        logs.length = logs.filter(({ after }) => after < events.length).length;
        app.ack({ events_received: events.length, logs_received: logs.length });
      },
    ];
    for (let step = 0; step < 150; step++) {
      await pick(actions)();
      read();
    }
    app.client.run.flush();
    read();
    const logsAfter = (number: number) =>
      logs.filter(({ after }) => after === number).flatMap(({ message, count = 1 }) => Array(count).fill(message));
    const merged = [...logsAfter(0), ...events.flatMap(({ name }, index) => [name, ...logsAfter(index + 1)])];
    expect(merged, `seed ${seed}`).toEqual(happened);
  }
});
