export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

// JSON.stringify writes each of these as {}, losing its content without a word.
const OPAQUE = /^\[object (Map|Set|WeakMap|WeakSet|Promise|Error|RegExp|ArrayBuffer)\]$/;

function refuseLoss(this: unknown, key: string, value: unknown): unknown {
  let kind: string | undefined;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) kind = String(value);
  } else if (typeof value === "object") {
    kind = OPAQUE.exec(Object.prototype.toString.call(value))?.[1];
  } else if (typeof value === "symbol" || (typeof value === "function" && (key === "" || Array.isArray(this)))) {
    kind = typeof value;
  }
  if (kind) throw new TypeError(`${kind}${key && ` at "${key}"`} is not JSON`);
  return value;
}

// The daemon cannot read much beyond 900 levels, and ends a session that sends it more.
const MAX_DEPTH = 500;

function isTooDeep(json: string): boolean {
  if (json.length <= 2 * MAX_DEPTH) return false;
  let depth = 0;
  let inString = false;
  for (let i = 0; i < json.length; i++) {
    const char = json[i];
    if (char === "\\") i++;
    else if (char === '"') inString = !inString;
    else if (inString) continue;
    else if (char === "]" || char === "}") depth--;
    else if ((char === "[" || char === "{") && ++depth > MAX_DEPTH) return true;
  }
  return false;
}

/** JSON.stringify that throws where data would be lost. Methods and undefined properties are left out. */
export function encode(value: unknown): string {
  const json = JSON.stringify(value, refuseLoss) ?? "null";
  if (isTooDeep(json)) throw new RangeError(`it is nested more than ${MAX_DEPTH} levels deep`);
  return json;
}
