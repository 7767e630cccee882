import { toStandardJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { describe, expect, expectTypeOf, test } from "vitest";
import { z } from "zod";
import { firstIssue } from "../src/validator";
import { FakeApp } from "./conformance/fake-app";
import { callTool } from "./support/call-tool";

const description = "Something.";
const valibotItem = v.object({ sku: v.string(), quantity: v.optional(v.number(), 1) });
const rawItem = { type: "object", properties: { sku: { type: "string" } }, required: ["sku"] };

describe.each([
  ["zod", z.object({ sku: z.string(), quantity: z.number().default(1) }), { sku: "A1", quantity: 1 }],
  ["valibot", toStandardJsonSchema(valibotItem), { sku: "A1", quantity: 1 }],
  ["a raw JSON Schema", rawItem, { sku: "A1" }],
])("%s", (_, schema: any, parsed) => {
  test("is published for a tool and an event", () => {
    const app = new FakeApp();
    app.api.registerTool({ name: "add", description, inputSchema: schema, handler: () => null });
    app.api.registerEvent({ name: "added", description, payloadSchema: schema });
    expect(app.activate().slice(1)).toMatchObject([
      { tools: [{ input_schema: rawItem }] },
      { events: [{ payload_schema: rawItem }] },
    ]);
    expect(app.warnings).toEqual([]);
  });

  test("checks args, and hands over what it parsed", async () => {
    const tool = { inputSchema: schema, handler: (args: unknown) => args };
    expect((await callTool(tool, { sku: "A1" })).result).toEqual(parsed);
    expect((await callTool(tool, { sku: 7 })).error).toEqual({
      type: "tool_input_validation_error",
      message: expect.stringMatching(/^sku: /),
    });
  });

  test("checks the result", async () => {
    expect((await callTool({ outputSchema: schema, handler: () => ({ sku: "A1" }) })).result).toEqual(parsed);
    const { error } = await callTool({ outputSchema: schema, handler: () => ({}) });
    expect(error.type).toBe("tool_output_validation_error");
  });

  test.each([true, false])(
    "a failing payload is posted as it is, and warned of if development is %s",
    (development) => {
      const app = new FakeApp({ development, canPin: false });
      const added = app.api.registerEvent({ name: "added", description, payloadSchema: schema });
      app.activate();
      added.post({ sku: "A1" });
      added.post({ sku: 7 });
      expect(app.frames.map((frame) => frame.payload)).toEqual([{ sku: "A1" }, { sku: 7 }]);
      expect(app.warnings).toEqual(development ? [expect.stringMatching(/"added" fails its schema: sku: /)] : []);
    },
  );
});

test("types come from a Standard Schema", () => {
  const { api } = new FakeApp();
  api.registerTool({
    name: "add",
    description,
    inputSchema: valibotItem,
    outputSchema: z.object({ count: z.number() }),
    // @ts-expect-error The count is not a number.
    handler: (args) => {
      expectTypeOf(args).toEqualTypeOf<{ sku: string; quantity: number }>();
      return { count: args.sku };
    },
  });
  const paid = api.registerEvent({ name: "paid", description, payloadSchema: z.object({ orderId: z.string() }) });
  expectTypeOf(paid.post).parameters.toEqualTypeOf<[{ orderId: string }]>();
  const raw = api.registerEvent({ name: "raw", description, payloadSchema: rawItem });
  expectTypeOf(raw.post).parameters.toEqualTypeOf<[unknown?]>();
});

test("a Standard Schema with no export still checks, and says that agents cannot see it", async () => {
  const app = new FakeApp();
  const { error } = await callTool({ inputSchema: valibotItem, handler: () => null }, {}, app);
  expect(error.type).toBe("tool_input_validation_error");
  expect(app.warnings).toEqual([expect.stringContaining('inputSchema of tool "tool"')]);
});

test("a schema that cannot be exported throws, naming the field", () => {
  const { api } = new FakeApp();
  expect(() => api.registerEvent({ name: "at", description, payloadSchema: z.date() })).toThrow(/"at": payloadSchema/);
});

test.each([{ amount: z.number() }, { amount: v.number() }, { type: "object", properties: { amount: z.number() } }])(
  "a bare shape is refused with the fix (%#)",
  (inputSchema) => {
    const register = () =>
      new FakeApp().api.registerTool({ name: "pay", description, inputSchema, handler: () => null });
    expect(register).toThrow(/"pay": inputSchema .*z\.object/);
  },
);

test("a JSON Schema that zod exported can be part of a raw one", async () => {
  const inputSchema = { type: "object", properties: { amount: z.toJSONSchema(z.number()) } };
  expect((await callTool({ inputSchema }, { amount: "1" })).error.type).toBe("tool_input_validation_error");
});

test("an asynchronous schema is awaited", async () => {
  const schema = z.object({ sku: z.string() }).refine(({ sku }) => Promise.resolve(sku === "A1"), "unknown sku");
  const app = new FakeApp();
  app.api.registerEvent({ name: "added", description, payloadSchema: schema }).post({ sku: "B2" });
  const { error } = await callTool({ inputSchema: schema, handler: () => null }, { sku: "B2" }, app);
  expect(error.message).toBe("unknown sku");
  expect(app.warnings).toEqual([expect.stringContaining("unknown sku")]);
});

const tree = { properties: { child: { $ref: "#" }, n: { $ref: "#/$defs/a~1b" } }, $defs: { "a/b": { type: "null" } } };

const anchored = { properties: { n: { $ref: "#count" } }, $defs: { n: { $anchor: "count", type: "integer" } } };
const withIds = {
  $id: "https://shop.test/order.json",
  properties: { n: { $ref: "parts/count.json#/$defs/n" } },
  $defs: { n: { $id: "parts/count.json", $defs: { n: { type: "integer" } } } },
};
const draft7 = {
  $schema: "http://json-schema.org/draft-07/schema#",
  items: [{ type: "string" }],
  additionalItems: false,
};

test.each<[Record<string, unknown>, unknown, unknown, string]>([
  [{ type: "integer" }, 2, 2.5, 'n: type "number" is invalid. Expected "integer"'],
  [{ type: ["string", "null"] }, null, [], 'n: type "array" is invalid. Expected "string", "null"'],
  [{ const: { a: [1], b: 2 } }, { b: 2, a: [1] }, { a: [1] }, 'n: does not match {"a":[1],"b":2}'],
  [{ enum: ["a", 0] }, 0, false, 'n: does not match any of ["a",0]'],
  [{ required: ["toString"] }, { toString: 1 }, {}, "n.toString: is required"],
  [{ dependentRequired: { card: ["cvc"] } }, {}, { card: 1 }, 'n: has "card" but does not have "cvc"'],
  [
    { properties: { a: true }, additionalProperties: false },
    { a: 1 },
    { constructor: 1 },
    "n.constructor: is not allowed",
  ],
  [{ properties: { a: true }, additionalProperties: false }, {}, { _id: 1 }, "n._id: is not allowed"],
  [{ properties: { a: false } }, { valueOf: 1 }, { a: 1 }, "n.a: is not allowed"],
  [{ patternProperties: { "^x-": true }, additionalProperties: false }, { "x-1": 1 }, { y: 1 }, "n.y: is not allowed"],
  [{ allOf: [{ properties: { a: true } }], unevaluatedProperties: false }, { a: 1 }, { b: 1 }, "n.b: is not allowed"],
  [{ propertyNames: { maxLength: 1 } }, { a: 1 }, { ab: 1 }, 'n: Property name "ab" does not match schema'],
  [
    { prefixItems: [{ type: "string" }], items: { type: "number" } },
    ["a", 1],
    ["a", "b"],
    'n.1: type "string" is invalid. Expected "number"',
  ],
  [{ anyOf: [{ type: "string" }, { minimum: 3 }] }, 3, 2, "n: does not match any subschemas"],
  [{ oneOf: [{ minimum: 1 }, { maximum: 2 }] }, 3, 2, "n: does not match exactly one subschema (2 matches)"],
  [{ not: { type: "string" } }, 1, "a", 'n: matched "not" schema'],
  [{ maximum: 0 }, 0, 2, "n: 2 is greater than 0"],
  [{ minimum: 0, exclusiveMinimum: true }, 0.5, -1, "n: -1 is less than 0"],
  [{ multipleOf: 0.01 }, 19.99, 0.001, "n: 0.001 is not a multiple of 0.01"],
  [{ minLength: 1, maxLength: 1 }, "😀", "ab", "n: String is too long (2 > 1)"],
  [{ minItems: 1 }, [1], [], "n: Array has too few items (0 < 1)"],
  [{ uniqueItems: true }, [1, 2], [1, 1], "n: Duplicate items at indexes 0 and 1"],
  [{ contains: { const: 1 } }, [1], [2], "n: Array does not contain item matching schema"],
  [{ pattern: "^\\p{L}$" }, "é", "hunter2", "n: String does not match pattern"],
  [{ pattern: "^\\d\\-\\d$" }, "1-2", "12", 'n: String does not match format "^\\d\\-\\d$"'],
  [{ format: "email", minLength: "wrong", maxLength: 1 }, "b", "ab", "n: String is too long (2 > 1)"],
  [{ required: true, properties: { "a/b é": false } }, {}, { "a/b é": 1 }, "n.a/b é: is not allowed"],
])("the raw schema %j takes %j and refuses %j", async (schema, good, bad, message) => {
  const tool = { inputSchema: { properties: { n: schema } } };
  expect(await callTool(tool, { n: good })).toHaveProperty("result");
  expect((await callTool(tool, { n: bad })).error).toEqual({ type: "tool_input_validation_error", message });
});

test.each<[Record<string, unknown>, object, object]>([
  [tree, { child: { n: null } }, { child: { child: { n: 1 } } }],
  [anchored, { n: 1 }, { n: "1" }],
  [{ properties: { m: { $id: "count" }, n: { $id: "count", type: "integer" } } }, { n: 1 }, { n: "1" }],
  [{ $schema: "http://json-schema.org/schema#", required: ["n"] }, { n: 1 }, {}],
  [withIds, { n: 1 }, { n: "1" }],
  [{ $schema: draft7.$schema, properties: { n: draft7 } }, { n: ["a"] }, { n: ["a", "b"] }],
])("a reference or a draft is followed (%#)", async (inputSchema, good, bad) => {
  expect(await callTool({ inputSchema }, good)).toHaveProperty("result");
  expect((await callTool({ inputSchema }, bad)).error.message).toMatch(/^(child\.child\.)?n[.:]/);
});

test.each([
  [{ $ref: "#count" }, '$ref "#count", which points at no schema'],
  [{ $id: "https://shop.test/a.json", $ref: "https://other.test/a.json" }, "points at no schema"],
  [{ $anchor: "self", not: { $ref: "#self" } }, "comes back to itself"],
  [{ pattern: "(?P<id>a)" }, 'pattern "(?P<id>a)", which JavaScript cannot read'],
])("the raw schema %j is refused", (payloadSchema, cause) => {
  expect(() => new FakeApp().api.registerEvent({ name: "at", description, payloadSchema })).toThrow(cause);
});

test("a raw schema that the app changes in place is checked as it is now", () => {
  const schema = { enum: ["a"] };
  expect(firstIssue(schema, "b")).toBeDefined();
  schema.enum.push("b");
  expect(firstIssue(schema, "b")).toBeUndefined();
});
