import type { Checked, Issue, Schema, StandardSchema } from "../types";
import type { Host, Validator } from "./host";
import { encode, isObject } from "./json";

export type Side = "input" | "output";

// A hook describes its tool on every render, and converting is the costly part.
const exported = { input: new WeakMap<object, unknown>(), output: new WeakMap<object, unknown>() };

export function isStandard(schema: unknown): schema is StandardSchema {
  // ArkType's schemas are functions.
  return (isObject(schema) || typeof schema === "function") && "~standard" in schema;
}

/** Finds a bare shape, such as `{ amount: z.number() }`, which as a JSON Schema would check nothing. */
export function holdsStandardSchema(value: unknown, seen = new Set<unknown>()): boolean {
  if (isStandard(value)) {
    // zod hides the same mark on the plain JSON Schema that it exports.
    return Object.getPrototypeOf(value) !== Object.prototype || Object.keys(value).includes("~standard");
  }
  if (typeof value !== "object" || value === null || seen.has(value)) return false;
  seen.add(value);
  return Object.values(value).some((member) => holdsStandardSchema(member, seen));
}

/** The JSON Schema to publish, or undefined for a Standard Schema whose library cannot export one. */
export function toJsonSchema(schema: unknown, side: Side): unknown {
  if (!isStandard(schema)) return schema;
  const cache = exported[side];
  if (!cache.has(schema)) cache.set(schema, schema["~standard"].jsonSchema?.[side]({ target: "draft-2020-12" }));
  return cache.get(schema);
}

export function check(schema: Schema, value: unknown, host: Host): Checked<unknown> | Promise<Checked<unknown>> {
  if (isStandard(schema)) return schema["~standard"].validate(value);
  let onWire: unknown;
  try {
    // A JSON Schema describes what is sent, where a Date is a string.
    onWire = JSON.parse(encode(value));
  } catch {
    // Sending it will fail, with the better message.
    return { value };
  }
  const judge = (validator: Validator) => {
    const issue = validator.firstIssue(schema, onWire);
    return issue ? { issues: [issue] } : { value };
  };
  const validator = host.loadValidator();
  return "then" in validator ? validator.then(judge) : judge(validator);
}

export function describeIssues(issues: readonly Issue[]): string {
  const describe = ({ path = [], message }: Issue) => {
    const where = path.map((step) => String(typeof step === "object" ? step.key : step)).join(".");
    return where ? `${where}: ${message}` : message;
  };
  return issues.map(describe).join("; ") || "it fails its schema";
}
