// How mocks outlast a reload where they are kept in the app's own storage, as in React Native.
import { expect, test } from "vitest";
import { RequestMocker } from "../src/builtin/network/mocker";
import { StoredMocks } from "../src/builtin/network/mocks";
import type { SessionStorage } from "../src/types";
import { FakeApp, settle } from "./conformance/fake-app";
import { memoryStorage } from "./support/memory-storage";

const MOCK = { url: "/cart", delayMs: 1, answer: { status: 200, text: "mocked", type: "text/plain" } };

function launch(storage: SessionStorage) {
  const app = new FakeApp({ development: true, canPin: false });
  const mocks = new StoredMocks(app.client);
  app.api.configure({ storage });
  async function get(path: string, ms: number): Promise<string> {
    const url = `http://shop.test${path}`;
    const send = () => Promise.resolve(new Response("real"));
    const fetching = new RequestMocker(mocks, app.clock).fetch({ method: "GET", url, at: 0 }, [url], send) ?? send();
    await settle();
    app.clock.advance(ms);
    return (await fetching).text();
  }
  return { app, mocks, get };
}

test("the first request of the next run waits for the storage, and is mocked", async () => {
  const storage = memoryStorage();
  expect(await launch(storage).mocks.set([MOCK])).toBeUndefined();
  expect([await launch(storage).get("/cart", 1), await launch(storage).get("/other", 1)]).toEqual(["mocked", "real"]);
});

test("a storage that never answers holds a request up for a second", async () => {
  expect(await launch({ ...memoryStorage(), getItem: () => new Promise(() => {}) }).get("/cart", 1000)).toBe("real");
});

test("going to the background keeps them, and losing the daemon ends them", async () => {
  const storage = memoryStorage();
  const { app, mocks } = launch(storage);
  app.activate();
  await mocks.reading();
  await mocks.set([MOCK]);
  app.client.setBackground(true);
  app.client.setBackground(false);
  expect(mocks.all).toEqual([MOCK]);
  app.takeDial().events.closed(1006, "");
  expect([mocks.all, storage.items.has("appduct:mocks")]).toEqual([[], false]);
});
