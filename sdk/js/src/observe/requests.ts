import { isError } from "../core/json";
import type { Clock } from "../core/host";
import { MAX_BODY, type LogEntry, type LoggedRequest } from "../core/logs";
import { abridge } from "../core/text";
import type { Disposer } from "../types";
import { bytesFor, readCopy, startOfXhr, TEXTUAL } from "./bodies";
import { format } from "./format";
import { intercept, safely } from "./hooks";
import type { BodyReader, Observer } from "./observer";
import type { PendingRequest } from "./pending";
import type { FetchArgs } from "./request-hooks";

/** A failure's body may be a stream that never ends. */
export const BODY_WAIT_MS = 500;
export const BODY_BYTES = bytesFor(MAX_BODY);
const MAX_URL_IN_MESSAGE = 512;
const SLOW_MS = 5000;
const LEAVING_POLL_MS = 100;

/** Either the server's answer, or why there is none. */
type Outcome =
  { status: number; bytes?: number | undefined } | { failure: string } | "aborted" | "cut off by a navigation";

type RequestEntry = LogEntry & { request: LoggedRequest };

export function begin(observer: Observer, method: string, given: string): PendingRequest | undefined {
  if (observer.isInsideRequest || /^(data|blob):/i.test(given)) return undefined;
  const origin = globalThis.location?.origin;
  const url = origin && given.startsWith(`${origin}/`) ? given.slice(origin.length) : given;
  if (observer.devServer?.ownRequests?.test(url)) return undefined;
  const begun = { method: method.toUpperCase(), url, at: performance.now() };
  observer.pending.begin(begun);
  return begun;
}

export function lineFor({ method, url, at, mark }: PendingRequest, result: string | number): string {
  const ms = Math.round(performance.now() - at);
  return `${method} ${abridge(url, MAX_URL_IN_MESSAGE)} ${result} (${ms} ms${mark ? `, ${mark}` : ""})`;
}

export function entryFor(begun: PendingRequest, outcome: Outcome): RequestEntry {
  const { method, url, at } = begun;
  const entry = { name: "request", request: { method, url, ms: Math.round(performance.now() - at) } };
  // An app aborts what it no longer needs, as React's Strict Mode makes it do all the time.
  if (typeof outcome === "string") return { ...entry, level: "info", message: lineFor(begun, outcome) };
  if ("failure" in outcome)
    return { ...entry, level: "error", message: `${lineFor(begun, "failed")}: ${outcome.failure}` };
  const level = outcome.status >= 400 ? "error" : "info";
  const message = lineFor(begun, outcome.status || "opaque");
  return { ...entry, level, message, request: { ...entry.request, ...outcome } };
}

/** `finish` puts a failure's body in the entry. */
function end(observer: Observer, begun: PendingRequest, entry: RequestEntry, finish?: () => Promise<unknown>): void {
  observer.logs.record(entry, finish, { mayDiffer: finish !== undefined });
  observer.recorder?.ended(begun, entry.message);
  observer.pending.end(begun);
}

/** A browser fails the requests of a page that it is leaving. Only a page that stays shows that the failure was real. */
function endInFailure(observer: Observer, begun: PendingRequest, failure: string): void {
  const { client } = observer;
  const entry = entryFor(begun, { failure });
  if (!client.isLeaving || begun.mark) return end(observer, begun, entry);
  end(observer, begun, entryFor(begun, "cut off by a navigation"));
  const look = () => {
    if (client.state === "idle") return;
    if (client.isLeaving) client.host.clock.after(LEAVING_POLL_MS, look);
    else observer.logs.record(entry);
  };
  look();
}

/** The daemon takes no count over 2^48. */
export function sizeIn(contentLength: string | null): number | undefined {
  return contentLength && /^\d{1,14}$/.test(contentLength) ? Number(contentLength) : undefined;
}

/** Reads from a copy, and no more than the log holds, so that the app's own stream is as it was. */
function readFromCopies(clock: Clock): BodyReader {
  return (response) => {
    const copy = response.clone();
    const bounds = { limit: MAX_BODY, waitMs: BODY_WAIT_MS, clock };
    return async (request) => void (await readCopy(copy, bounds, (text) => (request.body = text)));
  };
}

function recordResponse(observer: Observer, begun: PendingRequest, response: Response, bodies: BodyReader): void {
  // An app may have put a mock in place of its fetch, whose answer has no headers.
  const header = (name: string) => safely(() => response.headers.get(name)) ?? "";
  const status = response?.status;
  const entry = entryFor(begun, { status, bytes: sizeIn(header("content-length")) });
  const read = status >= 400 && TEXTUAL.test(header("content-type")) ? safely(() => bodies(response)) : undefined;
  safely(() => observer.recorder?.fetched(begun, response));
  end(observer, begun, entry, read && (() => read(entry.request)));
}

export function signalOf([input, init]: FetchArgs): AbortSignal | undefined {
  return init?.signal ?? (input as Partial<Request> | undefined)?.signal;
}

function recordRejection(observer: Observer, begun: PendingRequest, args: FetchArgs, thrown: unknown): void {
  const timedOut = isError(thrown) && thrown.name === "TimeoutError";
  if (signalOf(args)?.aborted && !timedOut) return end(observer, begun, entryFor(begun, "aborted"));
  if (observer.client.isLeaving && !begun.mark && isError(thrown)) observer.causedByLeaving.add(thrown);
  endInFailure(observer, begun, format([thrown]));
}

function watchFetch(observer: Observer, bodies: BodyReader): void {
  intercept<FetchArgs>(globalThis, "fetch", (original, self, args) => {
    const [input, init] = args;
    const request = input as Partial<Request> | undefined;
    const begun = safely(() =>
      begin(observer, init?.method ?? request?.method ?? "GET", request?.url ?? `${input as string}`),
    );
    const send = () => observer.insideRequest(() => Reflect.apply(original, self, args)) as Promise<Response>;
    if (!begun) return send();
    safely(() => observer.recorder?.fetching(begun, args));
    let fetching: Promise<Response> | undefined;
    try {
      fetching = observer.mocker?.fetch(begun, args, send) ?? send();
    } finally {
      // A stand-in for fetch may throw, or give no promise.
      if (typeof fetching?.then !== "function") end(observer, begun, entryFor(begun, "aborted"));
    }
    if (typeof fetching?.then !== "function") return fetching;
    // The app gets the new promise, so that a failure which it does not handle is still reported as unhandled.
    return fetching.then(
      (response) => (safely(() => recordResponse(observer, begun, response, bodies)), response),
      (thrown: unknown) => {
        safely(() => recordRejection(observer, begun, args, thrown));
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
  loaded?: number,
): void {
  if (type === "abort") return end(observer, begun, entryFor(begun, "aborted"));
  if (xhr.status === 0) return endInFailure(observer, begun, type === "timeout" ? "timed out" : "network error");
  const entry = entryFor(begun, {
    status: xhr.status,
    bytes: loaded ?? sizeIn(xhr.getResponseHeader("content-length")),
  });
  safely(() => observer.recorder?.loaded(begun, xhr));
  const body = xhr.status >= 400 ? safely(() => startOfXhr(xhr, MAX_BODY)) : undefined;
  if (typeof body === "object") return end(observer, begun, entry, async () => (entry.request.body = await body));
  entry.request.body = body;
  end(observer, begun, entry);
}

function watchXhr(observer: Observer): void {
  const opened = new WeakMap<XMLHttpRequest, { method: string; url: string; isAsync: boolean }>();
  const underWay = new WeakMap<XMLHttpRequest, PendingRequest>();
  const unmock = new WeakMap<XMLHttpRequest, Disposer | undefined>();

  function finish(xhr: XMLHttpRequest, type: string, loaded?: number): void {
    const begun = underWay.get(xhr);
    underWay.delete(xhr);
    if (begun) safely(() => recordXhr(observer, begun, xhr, type, loaded));
  }

  // Not `readystatechange` or `progress`: with such a listener React Native delivers a response in pieces.
  function onEnd(this: XMLHttpRequest, { type, loaded }: { type: string; loaded?: number }): void {
    if (this.readyState === this.DONE) finish(this, type, loaded);
  }

  intercept<[string, string | URL, boolean?]>(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const xhr = self as XMLHttpRequest;
    safely(() => {
      // The app's own handler may come before ours, and use the object again.
      finish(xhr, xhr.readyState === xhr.DONE ? "load" : "abort");
      unmock.get(xhr)?.();
      unmock.delete(xhr);
      // Before the call, in which a listener may send it.
      opened.set(xhr, { method: args[0], url: String(args[1]), isAsync: args.length < 3 || Boolean(args[2]) });
    });
    return Reflect.apply(original, self, args);
  });
  intercept<[unknown]>(XMLHttpRequest.prototype, "send", (original, self, args) => {
    const xhr = self as XMLHttpRequest;
    const send = () => Reflect.apply(original, self, args);
    const target = opened.get(xhr);
    // The platform refuses a second send.
    opened.delete(xhr);
    const begun = target && safely(() => begin(observer, target.method, target.url));
    if (!begun) return send();
    underWay.set(xhr, begun);
    for (const type of ["load", "error", "timeout", "abort"] as const) xhr.addEventListener(type, onEnd);
    safely(() => observer.recorder?.sending(begun, xhr, args[0]));
    try {
      unmock.set(xhr, observer.mocker?.xhr(begun, xhr, target.isAsync, send));
      return unmock.get(xhr) ? undefined : send();
    } catch (thrown) {
      // A synchronous request fails with no event.
      finish(xhr, "error");
      throw thrown;
    }
  });
}

/** Not as a problem, since a long poll is slow by design. */
function noteSlowRequests(observer: Observer): void {
  const noted = new WeakSet<PendingRequest>();
  let isWaiting = false;
  // One timer serves them all, since a page pays for each.
  function waitForOldest(): void {
    const oldest = !isWaiting && observer.pending.list().find((begun) => !noted.has(begun));
    if (!oldest) return;
    isWaiting = true;
    observer.client.host.clock.after(SLOW_MS - Math.min(performance.now() - oldest.at, SLOW_MS), () => {
      isWaiting = false;
      noted.add(oldest);
      // With no `request`, since a reader takes one that has no status for a failure.
      const entry = { name: "request", level: "info", message: lineFor(oldest, "pending") } as const;
      if (observer.pending.list().includes(oldest)) observer.record(entry);
      waitForOldest();
    });
  }
  observer.pending.onChange(waitForOldest);
}

export function watchRequests(observer: Observer, bodies = readFromCopies(observer.client.host.clock)): void {
  noteSlowRequests(observer);
  watchFetch(observer, bodies);
  if (typeof XMLHttpRequest === "function") watchXhr(observer);
}
