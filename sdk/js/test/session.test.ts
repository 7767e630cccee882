import { describe, expect, test } from "vitest";
import { FakeApp, settle } from "./conformance/fake-app";
import { fixtures } from "./conformance/fixtures";
import { memoryStorage } from "./support/memory-storage";

const { link } = fixtures.scenarios;

test("connect resolves to the outcome", async () => {
  const app = new FakeApp();
  const refused = app.api.connect(link);
  app.takeDial().events.closed(1006, "ECONNREFUSED");
  expect(await refused).toBe(false);
  expect(app.errors).toMatchObject([{ code: "connect_failed", message: expect.stringContaining("ECONNREFUSED") }]);
  const accepted = app.api.connect(link);
  app.accept();
  app.ack();
  expect(await accepted).toBe(true);
});

test("a link that is delivered twice is claimed once", async () => {
  const app = new FakeApp();
  app.activate();
  expect(await app.api.connect(link)).toBe(true);
  expect([app.dials, app.socket.closedWith]).toEqual([[], undefined]);
});

test("a server that never acks is given up on", () => {
  const app = new FakeApp();
  void app.api.connect(link);
  app.accept();
  app.clock.advance(15_000);
  expect([app.api.getState(), app.socket.closing]).toEqual(["closed", true]);
});

test("two unanswered pings count as a lost socket", () => {
  const app = new FakeApp();
  app.activate();
  app.socket.answersPings = false;
  app.clock.advance(44_999);
  expect(app.api.getState()).toBe("active");
  app.clock.advance(1);
  expect(app.api.getState()).toBe("reconnecting");
});

test("an event posted into a closing socket is sent after the resume", () => {
  const app = new FakeApp();
  app.activate();
  app.socket.closing = true;
  app.api.postEvent("late");
  app.socket.events.closed(1001, "daemon_shutdown");
  app.clock.advance(250);
  app.accept();
  app.ack();
  expect(app.frames.at(-1)).toMatchObject({ type: "event", name: "late" });
});

test("queued events that end with their session are reported", () => {
  const app = new FakeApp();
  app.activate();
  app.socket.events.closed(1006, "");
  app.api.postEvent("lost");
  app.api.disconnect();
  expect(app.errors).toMatchObject([{ code: "event_dropped", message: expect.stringContaining("1 queued") }]);
  expect(app.clock.timers).toEqual([]);
});

test("a link that arrives in the background is claimed, and resumed on return", () => {
  const app = new FakeApp();
  app.client.setBackground(true);
  app.activate();
  expect(app.socket.closedWith).toEqual({ code: 1001, reason: "app_backgrounded" });
  app.client.setBackground(false);
  app.accept();
  expect(app.frames).toMatchObject([{ type: "session_resume" }]);
});

describe("with a storage", () => {
  async function launch(storage: ReturnType<typeof memoryStorage>, launchLink?: string, afterMs = 0) {
    const app = new FakeApp();
    app.clock.advance(afterMs);
    const launched = app.client.launch(Promise.resolve(launchLink));
    app.api.configure({ storage });
    app.api.postEvent("started");
    await launched;
    return app;
  }

  async function launchedOnce() {
    const storage = memoryStorage();
    const app = await launch(storage, link);
    app.accept();
    app.ack();
    await settle();
    return { storage, app };
  }

  test("a reload resumes, though the launch link is given again and has expired", async () => {
    const { storage } = await launchedOnce();
    const app = await launch(storage, link, 3_600_000);
    app.accept();
    app.ack();
    expect(app.frames).toMatchObject([{ type: "session_resume", resume_token: "r1" }, {}, {}, { name: "started" }]);
    expect(app.errors).toEqual([]);
  });

  test("a storage given late still keeps the session", async () => {
    const storage = memoryStorage();
    const before = new FakeApp();
    before.activate();
    before.api.configure({ storage });
    const after = new FakeApp();
    after.api.configure({ storage });
    await settle();
    expect(after.api.getState()).toBe("reconnecting");
  });

  test.each<[string, (app: FakeApp, items: Map<string, string>) => void]>([
    ["ended", (app) => app.api.disconnect()],
    ["is past its grace", (app) => app.client.setBackground(true)],
    ["is damaged", (_, items) => items.forEach((_, key) => items.set(key, '{"resumeToken":7'))],
  ])("a session that %s is not resumed", async (_, spoil) => {
    const { storage, app } = await launchedOnce();
    spoil(app, storage.items);
    const next = await launch(storage, undefined, 600_000);
    expect([next.api.getState(), next.dials, next.errors]).toEqual(["idle", [], []]);
  });

  test("one that fails is reported, and the session lives", async () => {
    const app = new FakeApp();
    app.api.configure({ storage: { ...memoryStorage(), setItem: () => Promise.reject(new Error("disk full")) } });
    app.activate();
    await settle();
    expect([app.api.getState(), app.errors]).toMatchObject(["active", [{ code: "storage_failed" }]]);
  });
});
