// The tool that reads a store, within the size of one answer.
import type { AnyTool } from "./calls";
import { messageOf } from "./errors";
import { isError, kindOf } from "./json";
import { abridge } from "./text";

const MAX_ANSWER = 16 * 1024;
const MAX_KEYS_NAMED = 20;
/** Ever coarser views of a value. The first that fits is the answer. */
const VIEWS = [
  { depth: 32, width: Infinity, text: MAX_ANSWER / 2 },
  { depth: 4, width: 50, text: 1000 },
  { depth: 2, width: 50, text: 200 },
  { depth: 1, width: 50, text: 100 },
];

type View = (typeof VIEWS)[number];

/** MobX's decorators and Svelte's runes turn a class's fields into getters on its prototype. */
function gettersOfClass(instance: object): string[] {
  const prototype = Object.getPrototypeOf(instance) as object | null;
  if (!prototype || !Object.getPrototypeOf(prototype)) return [];
  const getters = Object.entries(Object.getOwnPropertyDescriptors(prototype)).filter(([, each]) => "get" in each);
  return [...getters.map(([key]) => key), ...gettersOfClass(prototype)];
}

function valueAt(object: object, key: string): unknown {
  try {
    return (object as Record<string, unknown>)[key];
  } catch (thrown) {
    return `<it throws: ${messageOf(thrown)}>`;
  }
}

const fieldsOf = (object: object) =>
  kindOf(object) === "Object" ? [...Object.keys(object), ...gettersOfClass(object)] : Object.keys(object);

/** Undefined for a value that has no parts. A Zustand store keeps its actions among its state. */
export function partsOf(value: unknown, keysOf = fieldsOf): [string, unknown][] | undefined {
  if (typeof value !== "object" || value === null || value instanceof Date || isError(value)) return undefined;
  // MobX's maps and sets are no subclasses of the language's.
  if (kindOf(value) === "Map") return Array.from(value as Map<unknown, unknown>, ([key, part]) => [String(key), part]);
  if (kindOf(value) === "Set") return Object.entries(Array.from(value as Set<unknown>));
  const parts = keysOf(value).map((key): [string, unknown] => [key, valueAt(value, key)]);
  return parts.filter(([, part]) => typeof part !== "function");
}

const isList = (value: unknown) => Array.isArray(value) || kindOf(value) === "Set";

/** JSON for any value, and whether it fits. It stops early on one that does not, so a circle is no harm. */
function outline(root: unknown, { depth, width, text }: View): { json: unknown; fits: boolean } {
  let room = MAX_ANSWER;
  function show(value: unknown, levels: number): unknown {
    const parts = partsOf(value);
    if (!parts) {
      const isJson = value === null || value === undefined || typeof value === "boolean" || Number.isFinite(value);
      // eslint-disable-next-line @typescript-eslint/no-base-to-string
      const leaf = isJson ? value : abridge((value instanceof Date && value.toJSON()) || String(value), text);
      room -= JSON.stringify(leaf ?? null).length;
      return leaf;
    }
    const [noun, shown] = [isList(value) ? "items" : "keys", [] as [string, unknown][]];
    if (levels === 0 && parts.length > 0) return show(`<${parts.length} ${noun}>`, 0);
    for (const [key, part] of parts) {
      if (room < 0 || shown.length === width) break;
      room -= isList(value) ? 3 : key.length + 6;
      shown.push([key, show(part, levels - 1)]);
    }
    if (shown.length < parts.length) shown.push(["…", `<${parts.length - shown.length} more ${noun}>`]);
    return isList(value) ? shown.map(([, part]) => part) : Object.fromEntries(shown);
  }
  return { json: show(root, depth), fits: room >= 0 };
}

function fitted(value: unknown): unknown {
  let view: ReturnType<typeof outline> | undefined;
  VIEWS.some((each) => (view = outline(value, each)).fits);
  return view?.json ?? null;
}

export function nameSome(keys: string[]): string {
  const more = keys.length - MAX_KEYS_NAMED;
  return keys.slice(0, MAX_KEYS_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

/** The value stays under its keys, since those are how the daemon knows a secret. */
function read(value: unknown, path: string[], at = 0): unknown {
  const key = path[at];
  if (key === undefined) return fitted(value);
  const parts = partsOf(value) ?? [];
  const found = parts.find(([each]) => each === key);
  if (found) return { [key]: read(found[1], path, at + 1) };
  const place = at === 0 ? "The state" : `"${path.slice(0, at).join(".")}"`;
  throw new RangeError(`${place} has no "${key}". Its keys are ${nameSome(parts.map(([each]) => each)) || "none"}.`);
}

export function storeTool(name: string, getState: () => unknown): AnyTool {
  if (typeof name !== "string" || !/^[\w-]{1,58}$/.test(name)) {
    throw new TypeError("Invalid store: name must be 1 to 58 of a-z, A-Z, 0-9, _ and -.");
  }
  return {
    name: `store_${name}`,
    description: `Read the ${name} store, or one path of it. What is too large shows as <N keys>: read that by its path.`,
    inputSchema: {
      type: "object",
      properties: { path: { type: "string", description: "Keys joined by dots, such as cart.items.0" } },
      additionalProperties: false,
    },
    annotations: { readOnlyHint: true },
    isRedacted: true,
    handler: ({ path }: { path?: string }) => read(getState(), path ? path.split(".") : []),
  };
}
