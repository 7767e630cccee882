// Keeps the headers and the start of the bodies of the latest requests. They leave the app only through `requests`.
import { kindOf } from "../../core/json";
import { abridge } from "../../core/text";
import { readCopy, startOf, startOfXhr, TEXTUAL } from "../../observe/bodies";
import { intercept, safely } from "../../observe/hooks";
import type { Observer } from "../../observe/observer";
import { isNative } from "../../observe/peek";
import type { PendingRequest } from "../../observe/pending";
import type { FetchArgs, Recorder } from "../../observe/request-hooks";
import { BODY_WAIT_MS, sizeIn } from "../../observe/requests";

const MAX_KEPT = 100;
const MAX_BODY = 8000;
const MAX_HEADERS = 4000;
const MAX_FIELD = 1000;
/** Copying a body of this size holds up nothing that the app does with it. */
const SMALL_BYTES = 64 * 1024;
const LONGEST_READ_MS = 60_000;
/** An app's wrappers of `fetch` pass a response on within about so many microtasks. */
const TICKS_TO_READ = 16;
const UNENDED = "The body had not ended.";
const { parse } = JSON;

type Fields = Record<string, string>;

/** React Native's FormData cannot be iterated. */
interface NativeForm {
  getParts(): { fieldName: string; string?: string; name?: string }[];
}

/** A request, or its response. */
export interface Message {
  headers: Fields;
  body?: string | Fields | undefined;
  /** Why the body is missing, or is not all there. */
  note?: string | undefined;
}

export interface Exchange {
  /** As its log has it. Absent while it is pending. */
  line?: string;
  readonly request: Message;
  response?: Message;
}

/** A part of a string keeps the whole of it in memory. Engines copy a joined string when it is cut. */
const detached = (text: string, limit: number) => ` ${abridge(text, limit)}`.slice(1);

function fieldsOf(entries: Iterable<readonly [string, string]>, room: number): Fields {
  const fields = new Map<string, string>();
  for (const [name, value] of entries) {
    const joined = fields.has(name) ? `${fields.get(name)}, ${value}` : value;
    room -= name.length + Math.min(value.length, MAX_FIELD);
    if (room < 0) return { ...Object.fromEntries(fields), "…": "More were left out." };
    fields.set(name, detached(joined, MAX_FIELD));
  }
  return Object.fromEntries(fields);
}

const headersOf = (headers: Headers) => fieldsOf(headers, MAX_HEADERS);
const isTextual = ({ headers }: Message) => TEXTUAL.test(headers["content-type"] ?? "");

function setBody(message: Message, text: string | undefined): void {
  if (text === undefined || text.slice(0, MAX_BODY).includes("\0"))
    return void (message.note = "The body is not text.");
  message.body = detached(text, MAX_BODY) || undefined;
  message.note = text.length > MAX_BODY ? `The body is cut at ${MAX_BODY} characters.` : undefined;
}

/** What `json`, the browser's own method, gives for a body with this text. It also words the error. */
function parseAs(json: () => unknown, text: string): unknown {
  try {
    return parse(text);
  } catch {
    return json.call(new Response(text));
  }
}

/** A form is kept as fields, since it is by their names that the daemon knows a secret. */
function formFields(form: FormData | NativeForm): Fields {
  const entries =
    "getParts" in form
      ? form.getParts().map((part) => [part.fieldName, part.string ?? part] as const)
      : Array.from(form as unknown as Iterable<[string, string | File]>);
  return fieldsOf(
    entries.map(([name, value]) => [name, typeof value === "string" ? value : `<file ${value.name ?? ""}>`] as const),
    MAX_BODY,
  );
}

export class TrafficRecorder implements Recorder {
  /** Oldest first. */
  readonly exchanges = new Map<PendingRequest, Exchange>();
  /** The bodies that are being read. */
  readonly reads = new Set<Promise<unknown>>();
  private readonly xhrHeaders = new WeakMap<object, [string, string][]>();
  private readonly unread = new WeakMap<object, Message>();
  private readonly watchedClasses = new WeakSet<object>();
  /** The browser's own `text`. Absent where something else stands in its place, or in that of `json`. */
  private readonly nativeText: ((this: Response) => Promise<string>) | undefined;

  constructor(private readonly observer: Observer) {
    const { text, json } = (globalThis.Response?.prototype ?? {}) as Record<"text" | "json", () => Promise<string>>;
    if (text && isNative(text) && isNative(json)) {
      this.nativeText = text;
      // Now, so that what the app later puts around these methods is still called.
      this.watchReads(Response.prototype);
    }
    if (typeof XMLHttpRequest !== "function") return;
    intercept<[string, string]>(XMLHttpRequest.prototype, "setRequestHeader", (original, self, args) => {
      const result = Reflect.apply(original, self, args);
      const before = this.xhrHeaders.get(self as object) ?? [];
      safely(() => this.xhrHeaders.set(self as object, [...before, [args[0].toLowerCase(), String(args[1])]]));
      return result;
    });
  }

  fetching(pending: PendingRequest, [input, init]: FetchArgs): void {
    const { request } = this.add(pending);
    const given = input instanceof Request ? input : undefined;
    const headers = init?.headers ?? given?.headers;
    // An iterator can be read only once, and that is for the platform.
    if (headers && !("next" in headers)) request.headers = headersOf(new Headers(headers));
    if (init?.body != null) this.keepSent(request, init.body);
    else if (!given || /^(GET|HEAD)$/.test(pending.method)) return;
    else if (isTextual(request)) this.keepCopy(request, given.clone(), BODY_WAIT_MS);
    else setBody(request, undefined);
  }

  fetched(pending: PendingRequest, response: Response): void {
    const { headers } = response;
    const message = this.answer(pending, {
      // Listing them is slow, and few are ever asked for.
      get headers() {
        return headersOf(headers);
      },
    });
    if (!TEXTUAL.test(headers.get("content-type") ?? "")) return setBody(message, undefined);
    const isSmall = response instanceof Response && (sizeIn(headers.get("content-length")) ?? Infinity) <= SMALL_BYTES;
    if (response.status >= 400 || (isSmall && !this.nativeText)) {
      return this.keepCopy(message, response.clone(), BODY_WAIT_MS);
    }
    // A copy of a stream would read ahead of the app, and keep the connection open after the app has cancelled it.
    message.note = "The body is long or read as a stream, and is kept only if the app reads it with text() or json().";
    this.unread.set(response, message);
    this.watchReads(Object.getPrototypeOf(response) as object);
    if (isSmall) void this.copyUnlessRead(response, message);
  }

  sending(pending: PendingRequest, xhr: XMLHttpRequest, body: unknown): void {
    const { request } = this.add(pending);
    request.headers = fieldsOf(this.xhrHeaders.get(xhr) ?? [], MAX_HEADERS);
    this.xhrHeaders.delete(xhr);
    if (body != null && !/^(GET|HEAD)$/.test(pending.method)) this.keepSent(request, body);
  }

  loaded(pending: PendingRequest, xhr: XMLHttpRequest): void {
    const lines = (xhr.getAllResponseHeaders() ?? "").matchAll(/^([^:\n]+): ?(.*)/gm);
    const headers = Array.from(lines, ([, name, value]) => [name!.toLowerCase(), value!] as const);
    const message = this.answer(pending, { headers: fieldsOf(headers, MAX_HEADERS) });
    this.keep(message, startOfXhr(xhr, MAX_BODY));
  }

  ended(pending: PendingRequest, line: string): void {
    const exchange = this.exchanges.get(pending);
    if (exchange) exchange.line = line;
  }

  private add(pending: PendingRequest): Exchange {
    if (this.exchanges.size === MAX_KEPT) this.exchanges.delete(this.leastWanted());
    const exchange = { request: { headers: {} } };
    this.exchanges.set(pending, exchange);
    return exchange;
  }

  /** The oldest that has ended. A request that hangs is the one that a reader is most likely to look for. */
  private leastWanted(): PendingRequest {
    for (const [pending, { line }] of this.exchanges) if (line) return pending;
    return Array.from(this.exchanges.keys())[0]!;
  }

  private answer(pending: PendingRequest, response: Message): Message {
    const exchange = this.exchanges.get(pending);
    if (exchange) exchange.response = response;
    return response;
  }

  private keepSent(message: Message, body: unknown): void {
    if (body instanceof FormData) message.body = formFields(body);
    else if (body instanceof URLSearchParams) setBody(message, body.toString());
    else if (kindOf(body) === "ReadableStream") message.note = "The body is a stream.";
    else this.keep(message, isTextual(message) ? startOf(body, MAX_BODY) : undefined);
  }

  private keep(message: Message, start: ReturnType<typeof startOf>): void {
    if (typeof start === "object") this.track(start.then((text) => setBody(message, text)));
    else setBody(message, start);
  }

  private keepCopy(message: Message, copy: Body, waitMs: number): void {
    const bounds = { limit: MAX_BODY, waitMs, clock: this.observer.client.host.clock };
    const noteRest = (hasEnded: boolean) => hasEnded || (message.note ??= UNENDED);
    message.note = undefined;
    this.track(readCopy(copy, bounds, (text) => setBody(message, text)).then(noteRest, () => noteRest(false)));
  }

  /** A copy costs half as much as the request did, and is needless for a body that the app is about to read. */
  private async copyUnlessRead(response: Response, message: Message): Promise<void> {
    for (let tick = 0; tick < TICKS_TO_READ && this.unread.has(response); tick++) await Promise.resolve();
    if (this.unread.delete(response)) safely(() => this.keepCopy(message, response.clone(), BODY_WAIT_MS));
  }

  private keepText(message: Message, reading: Promise<string>): Promise<string> {
    message.note = UNENDED;
    const kept = reading.then((text) => (safely(() => setBody(message, text)), text));
    this.track(reading);
    return kept;
  }

  private track(read: Promise<unknown>): void {
    const forget = () => this.reads.delete(settled);
    const settled: Promise<unknown> = read.then(forget, forget);
    this.reads.add(settled);
  }

  /** Once the app asks for a whole body, reading its start changes nothing. Expo's fetch has a class of its own. */
  private watchReads(prototype: object): void {
    if (this.watchedClasses.has(prototype)) return;
    this.watchedClasses.add(prototype);
    for (const method of ["text", "json", "arrayBuffer", "blob"]) {
      intercept(prototype, method, (original, self, args) => {
        const read = () => Reflect.apply(original, self, args) as Promise<string>;
        const message = this.unread.get(self as object);
        if (!message) return read();
        if (self instanceof Response && self.body) {
          this.unread.delete(self);
          if (method === "text") return this.keepText(message, read());
          if (method === "json" && this.nativeText && !self.bodyUsed && !self.body.locked) {
            return this.keepText(message, this.nativeText.call(self)).then((text) => parseAs(original, text));
          }
          safely(() => this.keepCopy(message, self.clone(), LONGEST_READ_MS));
          return read();
        }
        // In React Native, json() calls text().
        return method === "text" ? this.keepText(message, read()) : read();
      });
    }
  }
}
