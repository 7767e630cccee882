import { expect, test } from "vitest";
import { Pairing } from "../src/core/pairing";
import type { SessionStorage } from "../src/types";
import { FakeApp, settle } from "./conformance/fake-app";
import { memoryStorage } from "./support/memory-storage";

/** Starts an app as React Native does under Metro, and gives the `instance` in its claim. */
async function reload(storage?: SessionStorage, ackFields?: object): Promise<unknown> {
  const app = new FakeApp({ storage });
  const pairing = new Pairing(app.client, { storesInstance: true });
  pairing.useRelay("ws://localhost:8081/__appduct");
  await pairing.launch(Promise.resolve(undefined));
  app.accept();
  app.ack(ackFields);
  await settle();
  expect(app.api.getState()).toBe("active");
  return app.frames[0].instance;
}

test("an app with a storage has one id through its reloads, until the daemon gives it another", async () => {
  const storage = memoryStorage();
  const first = await reload(storage);
  expect(first).toEqual(expect.any(String));
  expect(await reload(memoryStorage())).not.toBe(first);
  expect([await reload(storage, { instance: "fresh" }), await reload(storage)]).toEqual([first, "fresh"]);
});

test("an app that cannot keep an id sends none", async () => {
  const full = { ...memoryStorage(), setItem: () => Promise.reject(new Error("Full.")) };
  expect([await reload(), await reload(full)]).toEqual([undefined, undefined]);
});
