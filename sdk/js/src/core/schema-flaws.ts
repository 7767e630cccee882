// Refuses a raw JSON Schema as it is registered, by the rules that all the SDKs share. The validator loads too late for that.
import { isObject, type JsonObject } from "./json";
import { inPlace, schemasIn } from "./schema-refs";

const TYPES: readonly unknown[] = ["null", "boolean", "integer", "number", "string", "array", "object"];

export function isPattern(pattern: string, flags: string): boolean {
  try {
    return Boolean(RegExp(pattern, flags));
  } catch {
    return false;
  }
}

function findBadPattern({ pattern, patternProperties }: JsonObject): string | undefined {
  if (typeof pattern === "string" && !isPattern(pattern, "u") && !isPattern(pattern, "")) return pattern;
  return Object.keys(patternProperties ?? {}).find((each) => !isPattern(each, "u"));
}

/** What makes a raw JSON Schema unusable, as the end of a sentence. */
export function findFlaw(root: JsonObject): string | undefined {
  const places = schemasIn(root);
  const loopFree = new Set<unknown>();

  function inspect(schema: JsonObject): string | undefined {
    const types = [schema.type].flat().filter((type) => type !== undefined && !TYPES.includes(type));
    if (types.length > 0) return `has the unknown type ${JSON.stringify(types[0])}`;
    const pattern = findBadPattern(schema);
    if (pattern) return `has the pattern ${JSON.stringify(pattern)}, which JavaScript cannot read in Unicode mode`;
    const target = places.get(schema)?.target;
    if (schema.$ref !== undefined && !isObject(target) && typeof target !== "boolean") {
      return `has the $ref ${JSON.stringify(schema.$ref)}, which points at no schema inside it`;
    }
    return findLoop(schema, []);
  }

  /** Follows only what applies to the same value, where checking would never end. */
  function findLoop(schema: unknown, trail: readonly JsonObject[]): string | undefined {
    if (!isObject(schema) || loopFree.has(schema)) return undefined;
    if (trail.includes(schema)) {
      const ref = trail.slice(trail.indexOf(schema)).find(({ $ref }) => $ref !== undefined)?.$ref;
      return `has the $ref ${JSON.stringify(ref)}, which comes back to itself`;
    }
    const loop = first([places.get(schema)?.target, ...inPlace(schema)], (next) => findLoop(next, [...trail, schema]));
    loopFree.add(schema);
    return loop;
  }

  return first(Array.from(places.keys()), inspect);
}

function first<T>(items: readonly T[], check: (item: T) => string | undefined): string | undefined {
  let found: string | undefined;
  items.some((item) => (found = check(item)));
  return found;
}
