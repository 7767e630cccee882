// Checks values against raw JSON Schemas. Most apps seldom need the library, so a host loads this on first use.
import { Validator, type OutputUnit, type SchemaDraft } from "@cfworker/json-schema";
import type { JsonObject } from "../core/json";
import { isPattern } from "../core/schema-flaws";
import { schemasIn } from "../core/schema-refs";
import type { Issue } from "../types";

const DRAFTS: [RegExp, SchemaDraft][] = [
  [/draft-04/, "4"],
  [/draft-0[67]/, "7"],
  [/2019-09/, "2019-09"],
];
const LISTS = ["required", "enum", "allOf", "anyOf", "oneOf", "prefixItems"];
/** The library reports each of these ahead of the error inside it, which is the one that names the field. */
const WRAPPERS = (
  "$ref $dynamicRef $recursiveRef allOf if dependentSchemas properties patternProperties additionalProperties " +
  "unevaluatedProperties items prefixItems additionalItems unevaluatedItems"
).split(" ");

/** With its text, since an app may change a schema in place and register it again. */
const compiled = new WeakMap<JsonObject, { text: string; validator: Validator }>();

/** Takes out of a copy what is common in real schemas, and what the library would throw on or misread. */
function compile(copy: JsonObject): Validator {
  const defaultDraft = DRAFTS.find(([name]) => name.test(String(copy.$schema)))?.[1] ?? "2020-12";
  const formats: Record<string, (text: string) => boolean> = {};
  const ids = new Set<string>();
  schemasIn(copy).forEach(({ base }, schema) => {
    const { pattern, $id } = schema;
    // A part that is used twice brings its $id twice.
    if (typeof $id === "string" && ids.size === ids.add(`${base} ${$id}`).size) delete schema.$id;
    const unread = ["$schema", "format", ...LISTS.filter((keyword) => !Array.isArray(schema[keyword]))];
    const flags = ["exclusiveMinimum", "exclusiveMaximum"].filter((keyword) => typeof schema[keyword] === "boolean");
    for (const keyword of defaultDraft === "4" ? unread : [...unread, ...flags]) delete schema[keyword];
    // The library reads a pattern in Unicode mode, which refuses `\-`. A format may be any test.
    if (typeof pattern !== "string" || isPattern(pattern, "u")) return;
    formats[(schema.format = pattern)] = (text) => RegExp(pattern).test(text);
    delete schema.pattern;
  });
  return new Validator(copy, { defaultDraft, formats });
}

function describe({ keyword, instanceLocation, error }: OutputUnit): Issue {
  const unescape = (step: string) => decodeURIComponent(step).replace(/~1/g, "/").replace(/~0/g, "~");
  const path = instanceLocation.split("/").slice(1).map(unescape);
  if (keyword === "required") return { path: [...path, /"([^]*)"/.exec(error)![1]!], message: "is required" };
  return { path, message: keyword === "false" ? "is not allowed" : error.replace(/^Instance |\.$/g, "") };
}

/** The first way in which a JSON value fails a schema that has no flaw. */
export function firstIssue(schema: JsonObject, value: unknown): Issue | undefined {
  const text = JSON.stringify(schema);
  if (compiled.get(schema)?.text !== text)
    compiled.set(schema, { text, validator: compile(JSON.parse(text) as JsonObject) });
  const { errors } = compiled.get(schema)!.validator.validate(value);
  const error = errors.find(({ keyword }) => !WRAPPERS.includes(keyword));
  return error && describe(error);
}
