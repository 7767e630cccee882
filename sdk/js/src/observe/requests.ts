import { isError } from "../core/json";
import type { Clock } from "../core/host";
import { MAX_BODY, type LogEntry, type LoggedRequest } from "../core/logs";
import { abridge } from "../core/text";
import { format } from "./format";
import { intercept, safely } from "./hooks";
import type { BodyReader, Observer } from "./observer";
import type { PendingRequest } from "./pending";

/** A failure's body may be a stream that never ends. */
export const BODY_WAIT_MS = 500;
/** Enough for more characters than a log holds. */
export const BODY_BYTES = 4 * (MAX_BODY + 1);
const TEXTUAL = /^$|^text\/|json|xml|urlencoded/i;
const MAX_URL_IN_MESSAGE = 512;

/** Either the server's answer, or why there was none. */
type Outcome = { status: number; bytes?: number | undefined } | { failure: string } | "aborted";

export function begin(observer: Observer, method: string, given: string): PendingRequest | undefined {
  if (observer.isInsideRequest || /^(data|blob):/i.test(given)) return undefined;
  const origin = globalThis.location?.origin;
  const url = origin && given.startsWith(`${origin}/`) ? given.slice(origin.length) : given;
  if (observer.devServer?.ownRequests?.test(url)) return undefined;
  const begun = { method: method.toUpperCase(), url, at: performance.now() };
  observer.pending.begin(begun);
  return begun;
}

export function entryFor({ method, url, at }: PendingRequest, outcome: Outcome): LogEntry & { request: LoggedRequest } {
  const ms = Math.round(performance.now() - at);
  const line = (result: string | number) => `${method} ${abridge(url, MAX_URL_IN_MESSAGE)} ${result} (${ms} ms)`;
  const entry = { name: "request", request: { method, url, ms } };
  // An app aborts what it no longer needs, as React's Strict Mode makes it do all the time.
  if (outcome === "aborted") return { ...entry, level: "info", message: line(outcome) };
  if ("failure" in outcome) return { ...entry, level: "error", message: `${line("failed")}: ${outcome.failure}` };
  const level = outcome.status >= 400 ? "error" : "info";
  return { ...entry, level, message: line(outcome.status || "opaque"), request: { ...entry.request, ...outcome } };
}

/** The daemon takes no count over 2^48. */
export function sizeIn(contentLength: string | null): number | undefined {
  return contentLength && /^\d{1,14}$/.test(contentLength) ? Number(contentLength) : undefined;
}

async function readStart(copy: Response, request: LoggedRequest, clock: Clock): Promise<void> {
  // React Native's own responses have no stream, and have come whole.
  if (!copy.body) return void (request.body = await copy.text());
  const [reader, decoder] = [copy.body.getReader(), new TextDecoder()];
  const stop = () => void reader.cancel().catch(() => undefined);
  const cancelLimit = clock.after(BODY_WAIT_MS, stop);
  try {
    for (request.body = ""; request.body.length <= MAX_BODY;) {
      const { value } = await reader.read();
      if (!value) return;
      request.body += decoder.decode(value.subarray(0, BODY_BYTES), { stream: true });
    }
  } finally {
    cancelLimit();
    stop();
  }
}

/** Reads from a copy, and no more than the log holds, so that the app's own stream is as it was. */
function readFromCopies(clock: Clock): BodyReader {
  return (response) => {
    const copy = response.clone();
    return (request) => readStart(copy, request, clock);
  };
}

function recordResponse(observer: Observer, begun: PendingRequest, response: Response, bodies: BodyReader): void {
  const { status, headers } = response;
  const entry = entryFor(begun, { status, bytes: sizeIn(headers.get("content-length")) });
  const hasBody = status >= 400 && TEXTUAL.test(headers.get("content-type") ?? "");
  const read = hasBody ? safely(() => bodies(response)) : undefined;
  observer.logs.record(entry, read && (() => read(entry.request)), { mayDiffer: read !== undefined });
}

function watchFetch(observer: Observer, bodies: BodyReader): void {
  intercept<Parameters<typeof fetch>>(globalThis, "fetch", (original, self, args) => {
    const [input, init] = args;
    const request = input as Partial<Request> | undefined;
    const begun = safely(() =>
      begin(observer, init?.method ?? request?.method ?? "GET", request?.url ?? `${input as string}`),
    );
    const fetching = observer.insideRequest(() => Reflect.apply(original, self, args)) as Promise<Response>;
    if (!begun || typeof fetching?.then !== "function") return fetching;
    // The app gets the new promise, so that a failure which it does not handle is still reported as unhandled.
    return fetching.then(
      (response) => (
        safely(() => recordResponse(observer, begun, response, bodies)),
        observer.pending.end(begun),
        response
      ),
      (thrown: unknown) => {
        safely(() => {
          const timedOut = isError(thrown) && thrown.name === "TimeoutError";
          const aborted = (init?.signal ?? request?.signal)?.aborted && !timedOut;
          observer.logs.record(entryFor(begun, aborted ? "aborted" : { failure: format([thrown]) }));
        });
        observer.pending.end(begun);
        throw thrown;
      },
    );
  });
}

function recordXhr(
  observer: Observer,
  begun: PendingRequest,
  xhr: XMLHttpRequest,
  type: string,
  loaded: number | undefined,
): void {
  if (type === "abort") return observer.logs.record(entryFor(begun, "aborted"));
  if (xhr.status === 0) {
    return observer.logs.record(entryFor(begun, { failure: type === "timeout" ? "timed out" : "network error" }));
  }
  const entry = entryFor(begun, {
    status: xhr.status,
    bytes: loaded ?? sizeIn(xhr.getResponseHeader("content-length")),
  });
  if (xhr.status >= 400 && ["", "text", "json"].includes(xhr.responseType)) {
    entry.request.body = xhr.response === null ? undefined : format([xhr.response]);
  }
  observer.logs.record(entry);
}

function watchXhr(observer: Observer): void {
  const opened = new WeakMap<XMLHttpRequest, [method: string, url: string]>();
  const underWay = new WeakMap<XMLHttpRequest, PendingRequest | undefined>();

  // Not `readystatechange` or `progress`: with such a listener React Native delivers a response in pieces.
  function finish(this: XMLHttpRequest, { type, loaded }: { type: string; loaded?: number }): void {
    const begun = underWay.get(this);
    if (!begun || this.readyState !== this.DONE) return;
    underWay.delete(this);
    safely(() => recordXhr(observer, begun, this, type, loaded));
    observer.pending.end(begun);
  }

  intercept<[string, string | URL]>(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const xhr = self as XMLHttpRequest;
    // The app's own handler may come before ours, and use the object again.
    safely(() => xhr.readyState === xhr.DONE && finish.call(xhr, { type: "load" }));
    const result = Reflect.apply(original, self, args);
    // Opening it again drops a request with no event.
    safely(() => underWay.get(xhr) && observer.pending.end(underWay.get(xhr)!));
    safely(() => opened.set(xhr, [args[0], String(args[1])]));
    return result;
  });
  intercept(XMLHttpRequest.prototype, "send", (original, self, args) => {
    safely(() => {
      const xhr = self as XMLHttpRequest;
      const target = opened.get(xhr);
      underWay.set(xhr, target && begin(observer, ...target));
      for (const type of ["load", "error", "timeout", "abort"] as const) xhr.addEventListener(type, finish);
    });
    return Reflect.apply(original, self, args);
  });
}

export function watchRequests(observer: Observer, bodies = readFromCopies(observer.client.host.clock)): void {
  watchFetch(observer, bodies);
  if (typeof XMLHttpRequest === "function") watchXhr(observer);
}
