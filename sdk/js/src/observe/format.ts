// Turns what is logged into one text. It runs none of the app's getters or toString methods, and stops at the limit.
import { describeError, describeEvent } from "../core/errors";
import { MAX_TEXT } from "../core/text";
import {
  GETTER,
  innerErrors,
  isReference,
  nameOf,
  peek,
  peekError,
  peekKind,
  READ_AT_ONCE,
  type Proxies,
} from "./peek";

export const MAX_DEPTH = 4;
export const MAX_PARTS = 100;
const SPECIFIER = /%[sdifjoOc%]/g;
const OPENED = ["Object", "Array", "Set", "Map", "Headers", "URLSearchParams", "FormData"];

const UNREAD = "[Unread]";

interface Listable {
  forEach: (visit: (part: unknown, key: unknown) => void) => void;
}

/** A proxy that is still to be read, with its place in the text and the objects that it is inside. */
interface Gap {
  at: number;
  proxy: object;
  open: unknown[];
}

export interface Draft {
  text: string;
  /** Given where the text has gaps. Call it once the app's code has returned, for the whole text. */
  complete?: () => string;
}

/** The platform's own methods. A subclass's, such as those of Svelte's reactive Map or URL, would count as reads. */
function builtIn<Methods>(kind: string): Methods {
  return (globalThis as unknown as Record<string, { prototype: Methods }>)[kind]!.prototype;
}

/** Objects are written much as JSON is, so that the daemon's redactor finds each key beside its value. */
class Printer {
  text = "";
  readonly gaps: Gap[] = [];
  private open: unknown[] = [];

  /** With no `proxies`, the app's code has returned, and so anything may be read. */
  constructor(private readonly proxies?: Proxies) {}

  private get isFull(): boolean {
    return this.text.length > MAX_TEXT;
  }

  print(value: unknown): void {
    if (typeof value !== "string") this.value(value);
    else if (!this.isFull) this.text += value.slice(0, MAX_TEXT + 1);
  }

  fill(text: string, gaps: Gap[]): string {
    let done = 0;
    for (const { at, proxy, open } of gaps) {
      this.print(text.slice(done, at));
      this.open = open;
      this.value(proxy);
      done = at + UNREAD.length;
    }
    this.print(text.slice(done));
    return this.text;
  }

  private value(value: unknown): void {
    if (this.isFull) return;
    if (typeof value === "string") this.text += JSON.stringify(value.slice(0, MAX_TEXT));
    else if (value === GETTER) this.text += "[Getter]";
    else if (!isReference(value)) this.text += String(value);
    else if (this.open.includes(value)) this.text += "[Circular]";
    else {
      this.open.push(value);
      try {
        if (this.proxies?.mayBeOne(value)) this.proxy(value);
        else this.object(value);
      } catch {
        // A revoked proxy, or a window of another origin.
        this.text += "[Unreadable]";
      }
      this.open.pop();
    }
  }

  private proxy(proxy: object): void {
    if (this.proxies?.show) return this.print(this.proxies.show(proxy));
    this.gaps.push({ at: this.text.length, proxy, open: this.open.slice(0, -1) });
    this.text += UNREAD;
  }

  private object(value: object): void {
    if (typeof value === "function") return this.print(`[Function ${nameOf(value) || "anonymous"}]`);
    const kind = peekKind(value);
    if (kind === "Error") return this.error(value as Error);
    if (kind.endsWith("Event")) return this.print(describeEvent(value));
    if (kind === "Date")
      return this.print(new Date(builtIn<Date>(kind).getTime.call(value)).toJSON() ?? "Invalid Date");
    if (kind === "URL" || kind === "RegExp") return this.print(builtIn<URL>(kind).toString.call(value));
    if (!OPENED.includes(kind) || this.open.length > MAX_DEPTH) return this.print(`[${kind}]`);
    if (Array.isArray(value)) return this.list("[]", value.length, (index) => this.value(peek(value, index)));
    if (kind === "Object") {
      const keys = Object.keys(value);
      return this.list("{}", keys.length, (index) => (this.key(keys[index]), this.value(peek(value, keys[index]!))));
    }
    const parts: [unknown, unknown][] = [];
    // A proxy of a Map answers only to its own method.
    const { forEach } = this.proxies ? builtIn<Listable>(kind) : (value as Listable);
    forEach.call(value, (part, key) => parts.push([key, part]));
    this.text += `${kind} `;
    this.list(kind === "Set" ? "[]" : "{}", parts.length, (index) => {
      if (kind !== "Set") this.key(parts[index]?.[0]);
      this.value(parts[index]?.[1]);
    });
  }

  private error(error: Error): void {
    this.print(describeError(peekError(error)));
    const inner = this.open.length > MAX_DEPTH ? [] : innerErrors(error, this.proxies);
    if (inner.length > 0) {
      this.text += " ";
      this.list("[]", inner.length, (index) => this.value(inner[index]));
    }
    const cause = peek(error, "cause");
    if (cause === undefined || this.open.length > MAX_DEPTH) return;
    this.text += ", caused by ";
    this.value(cause);
  }

  private key(key: unknown): void {
    this.value(key);
    this.text += ": ";
  }

  private list([opening, closing]: string, length: number, printPart: (index: number) => void): void {
    this.text += opening;
    for (let index = 0; index < Math.min(length, MAX_PARTS) && !this.isFull; index++) {
      if (index > 0) this.text += ", ";
      printPart(index);
    }
    this.text += `${length > MAX_PARTS ? `, … ${length - MAX_PARTS} more` : ""}${closing}`;
  }
}

/** As a console would show these arguments, without its styles. */
export function draft(args: readonly unknown[], proxies: Proxies): Draft {
  const printer = new Printer(proxies);
  const [template] = args;
  let next = 0;
  if (typeof template === "string" && args.length > 1) {
    let done = 0;
    next = 1;
    template.slice(0, MAX_TEXT).replace(SPECIFIER, (specifier, at: number) => {
      if (next === args.length && specifier !== "%%") return "";
      printer.print(template.slice(done, at));
      done = at + 2;
      const value = specifier === "%%" ? "%" : args[next++];
      if (specifier !== "%c") printer.print(value);
      return "";
    });
    printer.print(template.slice(done));
  }
  for (; next < args.length; next++) {
    if (next > 0) printer.print(" ");
    printer.print(args[next]);
  }
  const { text, gaps } = printer;
  return gaps.length === 0 ? { text } : { text, complete: () => new Printer().fill(text, gaps) };
}

/** The same where no effect of the app's is running, as when a request has ended. */
export function format(args: readonly unknown[]): string {
  return draft(args, READ_AT_ONCE).text;
}
