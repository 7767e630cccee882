import { expect, test } from "vitest";
import type { Spec } from "../src/native/NativeAppduct";
import { ModuleTransport } from "../src/native/transport";
import { FakeApp, settle } from "./conformance/fake-app";
import { fixtures } from "./conformance/fixtures";

test("the native module gets repeats, and a log that was unfinished, before the next event", async () => {
  const handed: unknown[] = [];
  const module = {
    postEvent: (name: string) => handed.push(name),
    log: (json: string) => handed.push(JSON.parse(json)),
  };
  const transport = new ModuleTransport(module as unknown as Spec);
  const { api, client } = new FakeApp({ transport });
  void api.connect(fixtures.scenarios.link);
  transport.accept();
  for (let time = 0; time < 3; time++) api.log("info", "same");
  api.postEvent("one");
  client.run.logs.record({ name: "log", level: "info", message: "late" }, () => Promise.resolve());
  api.postEvent("two");
  await settle();
  const log = (message: string, more = {}) => ({ name: "log", level: "info", message, ...more });
  expect(handed).toEqual([log("same"), log("same", { count: 2 }), "one", log("late"), "two"]);
});
