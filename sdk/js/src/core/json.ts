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

/** JSON.stringify that throws where data would be lost. Methods and undefined properties are left out. */
export function encode(value: unknown): string {
  return JSON.stringify(value, refuseLoss) ?? "null";
}
