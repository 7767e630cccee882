// Finds the schemas inside a raw JSON Schema, and what each `$ref` points at.
import resolveUri from "@jridgewell/resolve-uri";
import { isObject, type JsonObject } from "./json";

/** Keywords whose schemas apply to the same value as the one that holds them. */
const IN_PLACE = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];
/** Keywords with one schema or a list of them, and keywords with schemas by name. Any other holds data. */
const NESTING = (
  "items prefixItems additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties " +
  "propertyNames"
).split(" ");
const NAMING = ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];
const ROOT_URI = "schema://root/";

const under = (schema: JsonObject, keywords: string[]) => keywords.flatMap((keyword) => schema[keyword]);
export const inPlace = (schema: JsonObject): unknown[] => under(schema, IN_PLACE);

export function locate(reference: string, base: string): [uri: string, fragment: string] {
  const [uri = "", fragment = ""] = reference.split("#");
  return [/^[\w+.-]+:/.test(uri) ? uri : uri ? resolveUri(uri, base) : base, fragment];
}

function follow(resource: unknown, pointer: string): unknown {
  const member = (node: unknown, escaped: string) => {
    const key = escaped.replace(/~1/g, "/").replace(/~0/g, "~");
    return typeof node === "object" && node
      ? (Object.getOwnPropertyDescriptor(node, key)?.value as unknown)
      : undefined;
  };
  try {
    return decodeURIComponent(pointer).split("/").slice(1).reduce(member, resource);
  } catch {
    return undefined;
  }
}

export interface Place {
  /** The URI that its references are relative to. */
  readonly base: string;
  /** What its `$ref` points at. */
  target?: unknown;
}

/** Every schema in `root`, and `root` itself. */
export function schemasIn(root: JsonObject): Map<JsonObject, Place> {
  const places = new Map<JsonObject, Place>();
  const named = new Map<string, JsonObject>([[`${ROOT_URI}#`, root]]);

  function index(schema: unknown, outer: string): void {
    if (!isObject(schema) || places.has(schema)) return;
    const [base, fragment] = locate(typeof schema.$id === "string" ? schema.$id : "", outer);
    places.set(schema, { base });
    for (const name of [schema.$id && fragment, schema.$anchor, schema.$dynamicAnchor]) {
      if (typeof name === "string") named.set(`${base}#${name}`, schema);
    }
    const byName = under(schema, NAMING).flatMap((map) => (isObject(map) ? Object.values(map) : []));
    for (const inner of [...inPlace(schema), ...under(schema, NESTING), ...byName]) index(inner, base);
  }

  index(root, ROOT_URI);
  // This also visits a target that only its pointer leads to.
  places.forEach((place, schema) => {
    if (typeof schema.$ref !== "string") return;
    const [uri, fragment] = locate(schema.$ref, place.base);
    place.target = fragment.startsWith("/") ? follow(named.get(`${uri}#`), fragment) : named.get(`${uri}#${fragment}`);
    index(place.target, uri);
  });
  return places;
}
