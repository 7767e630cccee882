import { expect, test } from "vitest";
import type { ToolContext } from "../src/types";
import { FakeApp } from "./conformance/fake-app";
import { fixtures } from "./conformance/fixtures";

const MIB = 1024 * 1024;

function connected() {
  const app = new FakeApp({ development: false, canPin: false });
  app.activate({ events_received: 0 });
  return app;
}

function post(app: FakeApp, count: number, payload?: unknown): void {
  for (let i = 0; i < count; i++) app.api.postEvent("tick", payload);
}

/** Lets the daemon read, and returns the range of numbers that it then gets. */
function drain(app: FakeApp): [number, number] {
  app.socket.stalledBytes = undefined;
  app.clock.advance(10);
  const batches = app.frames.splice(0).filter((frame) => frame.type === "event_batch");
  return [batches[0].first, batches[0].first + batches.flatMap((batch) => batch.events).length - 1];
}

test("a burst of 100,000 small events arrives whole, though the socket takes none meanwhile", () => {
  const app = connected();
  app.socket.stalledBytes = MIB;
  post(app, 100_000, { n: 100_000 });
  expect([app.frames.length, drain(app), app.errors]).toEqual([0, [1, 100_000], []]);
});

test("a stalled daemon costs 16 MiB of events and little more, and the app is told once", () => {
  const app = connected();
  app.socket.stalledBytes = 0;
  post(app, 1000, "x".repeat(100_000));
  expect(app.socket.stalledBytes).toBeLessThan(MIB / 2);
  app.frames.length = 0;
  expect([drain(app), app.errors]).toMatchObject([[834, 1000], [{ code: "event_dropped" }]]);
});

test.each([
  [{ events_received: 0 }, 6, 2],
  [{}, 20, 0],
])("with no backlog to see, after the ack %o, %i events go before %i receipts", (ack, sent, requests) => {
  const app = new FakeApp({ development: false, canPin: false });
  void app.api.connect(fixtures.scenarios.link);
  app.accept();
  app.socket.showsBacklog = false;
  app.ack(ack);
  const count = (type: RegExp) => app.frames.filter((frame) => type.test(frame.type)).length;
  post(app, 20, "x".repeat(100_000));
  expect([count(/^event(_batch)?$/), count(/receipt_request/)]).toEqual([sent, requests]);
  for (let i = 0; i < 5; i++) {
    app.receive({ type: "receipt" });
    app.clock.advance(10);
  }
  expect(app.frames.flatMap((frame) => frame.events ?? (frame.type === "event" ? frame : []))).toHaveLength(20);
});

test.each([
  [5000, 0, 4096],
  [100, 100_000, 42],
])("of %i sent events of %i bytes, %i are kept for a replay", (count, bytes, kept) => {
  const app = connected();
  post(app, count, "x".repeat(bytes));
  app.socket.events.closed(1006, "");
  app.clock.advance(250);
  app.accept();
  app.frames.length = 0;
  app.ack({ events_received: 0 });
  expect(drain(app)).toEqual([count - kept + 1, count]);
});

test("on a stalled socket progress is left out, and an answer waits for the events before it", () => {
  const app = connected();
  const handler = (_: unknown, { reportProgress }: ToolContext) => (post(app, 1), reportProgress(1));
  app.api.registerTool({ name: "tool", description: "A tool.", handler });
  app.frames.length = 0;
  app.socket.stalledBytes = MIB;
  app.receive({ type: "tool_call", id: "c1", name: "tool", args: {} });
  expect(app.frames).toEqual([]);
  app.api.disconnect();
  expect(app.frames.map((frame) => frame.type)).toEqual(["event_batch", "tool_result", "app_closing"]);
});

test("a socket with no ack is never closed as if every event were written", () => {
  const app = connected();
  app.socket.events.closed(1006, "");
  post(app, 1);
  app.clock.advance(250);
  app.accept();
  app.client.leave();
  expect(app.socket.closedWith?.code).toBe(4000);
});

test("events that were lost elsewhere leave a gap before the first", () => {
  const app = new FakeApp();
  post(app, 2);
  app.client.run.events.restart(3);
  expect(app.activate({ events_received: 0 })).toMatchObject([{ posted: 5 }, {}, {}, { first: 4, events: [{}, {}] }]);
});

test("the logs that the last page never sent leave their gap, and the next follows that page's events", () => {
  const app = new FakeApp();
  app.client.run.events.restart(2);
  app.client.run.logs.outbox.restart(3);
  app.activate({ events_received: 0, logs_received: 0 });
  app.api.log("info", "next");
  expect(app.frames).toMatchObject([{ first: 4, logs: [{ after: 2 }] }]);
});
