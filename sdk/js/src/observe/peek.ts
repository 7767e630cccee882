// Looks at the app's objects without running the app's code. A getter or a proxy's trap may count the look as a
// read, and Vue, Svelte, Solid and MobX would then run the effect that logged again whenever the object changes.
import { MAX_INNER_ERRORS } from "../core/errors";

/** Stands for the value of a property that has a getter. */
export const GETTER = Symbol("getter");

export function isReference(value: unknown): value is object {
  return typeof value === "function" || (typeof value === "object" && value !== null);
}

export function isNative(method: unknown): boolean {
  return /\[native code\]\s*\}\s*$/.test(Function.prototype.toString.call(method));
}

function findProperty(object: object, key: PropertyKey): { value?: unknown; get?: () => unknown } | undefined {
  for (let owner: unknown = object; owner; owner = Object.getPrototypeOf(owner)) {
    const property = Object.getOwnPropertyDescriptor(owner, key);
    if (property) return property;
  }
  return undefined;
}

export function peek(object: object, key: PropertyKey): unknown {
  const property = findProperty(object, key);
  return property?.get ? GETTER : property?.value;
}

export function nameOf(value: unknown): string {
  const name = isReference(value) && peek(value, "name");
  return typeof name === "string" ? name : "";
}

/** As `kindOf`. A class that computes its own tag goes by its name. */
export function peekKind(value: object): string {
  if (Array.isArray(value)) return "Array";
  if (value instanceof Error) return "Error";
  if (peek(value, Symbol.toStringTag) === GETTER) return nameOf(peek(value, "constructor"));
  return Object.prototype.toString.call(value).slice(8, -1);
}

/** A copy of an error's name, message and stack. The platform's own getters run, since engines keep them there. */
export function peekError(error: Error): Error {
  const isPlatforms = (getter: () => unknown) =>
    (typeof DOMException === "function" && error instanceof DOMException) || isNative(getter);
  function text(key: string, otherwise: string): string {
    const property = findProperty(error, key);
    if (property?.get && !isPlatforms(property.get)) return otherwise;
    const value = property?.get ? property.get.call(error) : property?.value;
    return typeof value === "string" ? value : "";
  }
  const copy = {
    name: text("name", "Error"),
    message: text("message", "[Getter]"),
    // Only if it is needed: once a stack has been read, Node's report of a crash no longer shows the line of source.
    get stack() {
      return text("stack", "");
    },
  };
  return Object.assign(copy, { constructor: { name: nameOf(peek(error, "constructor")) } });
}

/** How one platform deals with proxies, none of which may be read while the app's code is running. */
export interface Proxies {
  readonly mayBeOne: (value: object) => boolean;
  /** Is told of values that are about to be shown, where testing their parts together is quicker. */
  readonly lookAhead?: (values: readonly unknown[]) => void;
  /** Where it can see past a proxy's traps. Otherwise the proxy is read once the app's code has returned. */
  readonly show?: (proxy: object) => string;
}

export const READ_AT_ONCE: Proxies = { mayBeOne: () => false };

export function isPlainError(value: unknown, proxies: Proxies): value is Error {
  return isReference(value) && !proxies.mayBeOne(value) && peekKind(value) === "Error";
}

/** The first few of an AggregateError's errors. */
export function innerErrors(error: Error, proxies = READ_AT_ONCE): unknown[] {
  const errors = peek(error, "errors");
  if (peekError(error).name !== "AggregateError" || !Array.isArray(errors) || proxies.mayBeOne(errors)) return [];
  return errors.slice(0, MAX_INNER_ERRORS);
}
