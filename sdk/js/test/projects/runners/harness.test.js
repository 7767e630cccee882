import { onError, postEvent, registerTool } from "appduct";
import { attach, TimedOutError, ToolFailedError } from "appduct/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";

const tool = (handler, more) => onTestFinished(registerTool({ name: "it", description: "A tool.", handler, ...more }));
const hang = (_, { signal }) => new Promise(() => signal.addEventListener("abort", () => postEvent("aborted")));
onError(() => undefined);
vi.spyOn(console, "warn").mockReturnValue();
vi.setConfig({ testTimeout: 60_000 });

test("args get their defaults, and results and payloads go through JSON", async () => {
  tool((args) => (postEvent("at", new Date(0)), new Set([args.n])), {
    inputSchema: z.object({ n: z.int().default(2) }),
  });
  const app = attach();
  expect(await app.call("it")).toEqual([2]);
  expect(app.events()).toMatchObject([{ name: "at", seq: 1, payload: "1970-01-01T00:00:00.000Z" }]);
  expect(attach().events()).toEqual([]);
});

test.each([
  ["tool_output_validation_error", () => 1, { outputSchema: z.string() }],
  ["tool_serialization_error", () => NaN, {}],
  ["tool_execution_error", () => Promise.reject(new Error("no")), {}],
  ["tool_not_found", () => 1, { name: "other" }],
])("%s", async (type, handler, more) => {
  tool(handler, more);
  const error = await attach()
    .call("it")
    .catch((error) => error);
  expect(error).toBeInstanceOf(ToolFailedError);
  expect([error.type, error.stack.split("\n    at ")[1]]).toEqual([type, expect.stringContaining("harness.test.js")]);
});

test("the deadline aborts the handler", async () => {
  tool(hang, { timeoutMs: 1000 });
  const app = attach();
  await expect(app.call("it")).rejects.toThrow(TimedOutError);
  expect(app.events("aborted")).toHaveLength(1);
});

test("progress is heard, and a signal cancels", async () => {
  tool((args, context) => (context.reportProgress(0.5, "half"), hang(args, context)));
  const [app, controller, onProgress] = [attach(), new AbortController(), vi.fn()];
  const called = app.call("it", {}, { signal: controller.signal, onProgress });
  await vi.waitFor(() => expect(onProgress).toHaveBeenCalled());
  controller.abort();
  await expect(called).rejects.toMatchObject({ type: "tool_cancelled" });
  await expect(app.call("it", {}, { signal: controller.signal })).rejects.toMatchObject({ type: "tool_cancelled" });
  expect([onProgress.mock.calls, app.events().length]).toEqual([[[{ progress: 0.5, message: "half" }]], 1]);
});

test("a pattern matches as its regular expression does", () => {
  let seed = 15;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const word = (letters) => Array.from({ length: 1 + random(5) }, () => letters[random(letters.length)]).join("");
  const app = attach();
  const names = Array.from({ length: 60 }, () => word("ab."));
  names.forEach((name) => postEvent(name));
  for (let round = 0; round < 200; round++) {
    const pattern = word("ab.**");
    const same = new RegExp(`^${pattern.replaceAll(".", "\\.").replaceAll("*", ".*")}$`);
    const found = app.events(pattern).map(({ name }) => name);
    expect(found, pattern).toEqual(names.filter((name) => same.test(name)));
  }
});

test("a payload that could not be sent, and events that were not kept, are errors", () => {
  const app = attach();
  postEvent("odd", NaN);
  expect(() => app.events()[0].payload).toThrow(/NaN/);
  for (let count = 0; count < 100; count++) postEvent("large", "x".repeat(200_000));
  expect(() => app.events()).toThrow(/event_gap/);
});
