import { expect, test, vi } from "vitest";
import { declarations } from "../src/typegen/declarations";
import type { JsonSchema } from "../src/types";

const write = (payloadSchema: JsonSchema, warn = vi.fn()) =>
  declarations([{ alias: "app", tools: [], events: [{ name: "it", description: "An event.", payloadSchema }] }], warn);

test("a schema cannot write code, or have a file read", async () => {
  const properties = { a: { tsType: "FROM_THE_APP" }, b: { $ref: "./tsconfig.json" } };
  const text = await write({ type: "object", properties });
  expect(text).toMatch(/a\?:[^]*b\?:/);
  expect(text).not.toMatch(/FROM_THE_APP|compilerOptions/);
});

test("a schema that cannot be compiled is told of, and its name stays", async () => {
  const warn = vi.fn();
  expect(await write({ $ref: "#/$defs/missing" }, warn)).toContain("it: unknown;");
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('"it" got no type'));
});
