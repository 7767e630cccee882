/* eslint-disable @typescript-eslint/unbound-method -- A method is passed to onBehalfOf only to mark its stack frame. */
import { isObject } from "../core/json";
import type { Called, CallTool, Digest, EventsSince, LogPage, LogsSince, Progress } from "../node/contract";
import type { TimelinePage, Waited, WaitFor, WaitForEvent } from "../node/contract";
import type { Method, ParamsOf, ResultOf as Reply } from "../node/control";
import { ControlError, hasType } from "../node/control-error";
import type { Bookmarks } from "./bookmarks";
import type { Channel } from "./channel";
import type { ArgsAnd, ArgsOf, FirstApp, Pattern, PayloadOf, ResultOf, ToolName } from "./declared";
import { checkOptions, digestLines, invalid, onBehalfOf } from "./entry";
import { AppductError } from "./errors";
import { findInOrder, requireAbsence, undeclared, type Wait } from "./expecting";
import { flatten, flattenWait, toDeclared, toTool } from "./results";
import type { AppEvent, DeclaredEvent, EventPage, FullAppEvent, Gaps, ListedTool, Session } from "./results";
import { callOnceRegistered, callTool, DEFAULT_WAIT_TIMEOUT_MS, msUntil, read, waitForEvent } from "./retrying";
import { readTimeline, TIMELINE_OPTIONS, type TimelineOptions } from "./timeline";

const DEFAULT_QUIET_MS = 500;

export interface Abortable {
  /** Aborting it rejects with `tool_cancelled`, and cancels a call in the app. */
  signal?: AbortSignal | undefined;
}

export interface CallOptions extends Abortable {
  timeoutMs?: number | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
  /** Hears of the errors and warnings that the app logged behind a call that succeeded, in place of the console. */
  onProblems?: ((problems: Digest) => void) | undefined;
}

export interface WaitOptions extends Abortable {
  /** Only events after this `seq` count. */
  since?: number | undefined;
  timeoutMs?: number | undefined;
}

type Paging = "since" | "limit" | "last" | "maxBytes";
export type PageOptions<Name = Pattern> = Abortable & Pick<EventsSince, Paging> & { name?: Name | undefined };
export type LogOptions = Abortable & Pick<LogsSince, Paging | "name" | "problems">;
type Listing = Abortable & { limit?: number | undefined; offset?: number | undefined };
type Whole = { payloadMaxBytes?: undefined };
type Capped = { payloadMaxBytes?: number | undefined };
type Action = () => unknown;

/** The session that a client is of. The optional members are for a test's page, which connects later. */
export interface Subject {
  readonly alias: string;
  readonly sessionId: string | undefined;
  /** Resolves to the id, once there is one. */
  find(signal?: AbortSignal): Promise<string>;
  /** Lets all that the app has posted by now reach the daemon. */
  catchUp?(signal?: AbortSignal): Promise<void>;
  readonly waitTimeoutMs?: number;
  /** With it, a wait that has no `since` never gives one event twice, and a call waits for a late tool. */
  readonly bookmarks?: Bookmarks;
}

/** One session. It is bound to the session's id, so it never reaches another device. */
export class Client<App = FirstApp> {
  private readonly waitTimeoutMs: number;
  private readonly hintsTold = new Set<string>();

  constructor(
    private readonly channel: Channel,
    private readonly subject: Subject,
  ) {
    this.waitTimeoutMs = subject.waitTimeoutMs ?? DEFAULT_WAIT_TIMEOUT_MS;
  }

  get alias(): string {
    return this.subject.alias;
  }

  get sessionId(): string {
    if (this.subject.sessionId !== undefined) return this.subject.sessionId;
    throw AppductError.of("no_session", "no_session: The page's session is not known yet. Await session() first.");
  }

  /** The session as it is now. */
  session(options: Abortable = {}): Promise<Session> {
    return onBehalfOf(this.session, () => this.read("sessions.describe", options));
  }

  /** The app's tools, by name. `filter` looks for text in the name or description. */
  tools(options: Listing & { group?: string; filter?: string } = {}): Promise<ListedTool[]> {
    return onBehalfOf(this.tools, async () =>
      (await this.read("tools.list", options, "group", "filter", "limit", "offset")).tools.map(toTool),
    );
  }

  /** The events that the app says it posts, by name. */
  declaredEvents(options: Listing & { name?: string } = {}): Promise<DeclaredEvent[]> {
    return onBehalfOf(this.declaredEvents, async () =>
      (await this.read("events.list", options, "name", "limit", "offset")).events.map(toDeclared),
    );
  }

  /** With `waitFor`, the tool's result and the first matching event after the call. */
  call<Name extends ToolName<App>, Wanted extends Pattern<App>>(
    name: Name,
    args: ArgsOf<Name, App>,
    options: CallOptions & { waitFor: Wanted; waitTimeoutMs?: number | undefined },
  ): Promise<{
    result: ResultOf<Name, never, App>;
    event: FullAppEvent<PayloadOf<Wanted, never, App>> & Gaps;
    problems?: Digest;
  }>;
  /** The tool's result. */
  call<Result = never, Name extends ToolName<App> = ToolName<App>>(
    name: Name,
    ...rest: ArgsAnd<Name, CallOptions, App>
  ): Promise<ResultOf<Name, Result, App>>;
  call(
    name: string,
    args: unknown = {},
    options: CallOptions & { waitFor?: string; waitTimeoutMs?: number } = {},
  ): Promise<unknown> {
    return onBehalfOf(this.call, async () => {
      checkOptions(options, "timeoutMs", "onProgress", "onProblems", "waitFor", "waitTimeoutMs", "signal");
      const { timeoutMs, onProgress, onProblems, waitTimeoutMs, signal } = options;
      if (!isObject(args)) throw invalid("`args` must be an object.");
      let waitFor: WaitFor | undefined;
      if (options.waitFor !== undefined)
        waitFor = { name: options.waitFor, timeoutMs: waitTimeoutMs ?? this.waitTimeoutMs };
      else if (waitTimeoutMs !== undefined) throw invalid("`waitTimeoutMs` needs `waitFor`.");
      const params = { selector: await this.subject.find(signal), name, args, timeoutMs, waitFor };
      const { result, hint, event, dropped = 0, ...rest } = await this.send(params, signal, onProgress);
      if (hint && !this.hintsTold.has(hint)) console.warn(`[appduct] ${hint}`);
      if (hint) this.hintsTold.add(hint);
      const { interruptedAfter, relaunchedAfter, problems } = rest;
      if (problems && onProblems) onProblems(problems);
      // A bare result has no place for them.
      else if (problems && !waitFor) console.warn(`[appduct] ${name} answered. ${digestLines(problems).join("\n")}`);
      if (!waitFor || !event) return result;
      this.subject.bookmarks?.take(waitFor.name, event.seq);
      return { result, event: flattenWait({ event, dropped, interruptedAfter, relaunchedAfter }), problems };
    });
  }

  /** The oldest retained events after `since` that match `name` or, with `last`, the newest. */
  events<Payload = never, Name extends Pattern<App> = Pattern<App>>(
    options?: PageOptions<Name> & Whole,
  ): Promise<EventPage<FullAppEvent<PayloadOf<Name, Payload, App>>>>;
  events<Payload = never, Name extends Pattern<App> = Pattern<App>>(
    options: PageOptions<Name> & Capped,
  ): Promise<EventPage<AppEvent<PayloadOf<Name, Payload, App>>>>;
  events(options: PageOptions<string> & Capped = {}): Promise<EventPage<AppEvent>> {
    return onBehalfOf(this.events, async () => {
      const page = await this.read(
        "events.since",
        options,
        "name",
        "since",
        "limit",
        "last",
        "maxBytes",
        "payloadMaxBytes",
      );
      return { ...page, events: page.events.map(flatten) };
    });
  }

  /** The oldest retained logs after `since` or, with `last`, the newest. `problems` keeps warnings and errors. */
  logs(options: LogOptions = {}): Promise<LogPage> {
    return onBehalfOf(this.logs, () =>
      this.read("logs.since", options, "name", "since", "limit", "last", "maxBytes", "problems"),
    );
  }

  /** Calls, events, logs, relaunches and gaps, in order. Pass a page's `cursor` back to get what follows. */
  timeline(options: TimelineOptions = {}): Promise<TimelinePage> {
    return onBehalfOf(this.timeline, async () => {
      checkOptions(options, ...TIMELINE_OPTIONS, "signal");
      const selector = await this.subject.find(options.signal);
      await this.subject.catchUp?.(options.signal);
      return readTimeline(this.channel, selector, options);
    });
  }

  /** The first match after `since`, by default where the latest call, or else the app's run, began. */
  waitForEvent<Payload = never, Name extends Pattern<App> = Pattern<App>>(
    name: Name,
    options?: WaitOptions & Whole,
  ): Promise<FullAppEvent<PayloadOf<Name, Payload, App>> & Gaps>;
  waitForEvent<Payload = never, Name extends Pattern<App> = Pattern<App>>(
    name: Name,
    options: WaitOptions & Capped,
  ): Promise<AppEvent<PayloadOf<Name, Payload, App>> & Gaps>;
  waitForEvent(name: string, options: WaitOptions & Capped = {}): Promise<AppEvent & Gaps> {
    return onBehalfOf(this.waitForEvent, async () => {
      checkOptions(options, "since", "timeoutMs", "payloadMaxBytes", "signal");
      const { since, timeoutMs = this.waitTimeoutMs, payloadMaxBytes, signal } = options;
      const wanted = { name, since, timeoutMs, payloadMaxBytes };
      const waited = await (since === undefined ? this.waitForUntaken(wanted, signal) : this.wait(wanted, signal));
      this.subject.bookmarks?.take(name, waited.event.seq);
      return flattenWait(waited);
    });
  }

  /** Runs the action, and gives the first match since it began. The timeout runs from its end. */
  expectEvent<Payload = never, Name extends Pattern<App> = Pattern<App>>(
    name: Name,
    action: Action,
    options?: WaitOptions & Whole,
  ): Promise<FullAppEvent<PayloadOf<Name, Payload, App>> & Gaps>;
  expectEvent<Payload = never, Name extends Pattern<App> = Pattern<App>>(
    name: Name,
    action: Action,
    options: WaitOptions & Capped,
  ): Promise<AppEvent<PayloadOf<Name, Payload, App>> & Gaps>;
  expectEvent(name: string, action: Action, options: WaitOptions & Capped = {}): Promise<unknown> {
    return onBehalfOf(this.expectEvent, async () => {
      if (action === undefined) throw invalid("expectEvent needs an action. Without one, use waitForEvent.");
      return (await this.inOrder([name], action, options))[0];
    });
  }

  /** A match of each pattern, in this order. Other events may come between them. */
  expectEvents<const Names extends readonly Pattern<App>[]>(
    patterns: Names,
    action?: Action,
    options?: WaitOptions & Whole,
  ): Promise<{ -readonly [Index in keyof Names]: FullAppEvent<PayloadOf<Names[Index], never, App>> & Gaps }>;
  expectEvents<const Names extends readonly Pattern<App>[]>(
    patterns: Names,
    action: Action | undefined,
    options: WaitOptions & Capped,
  ): Promise<{ -readonly [Index in keyof Names]: AppEvent<PayloadOf<Names[Index], never, App>> & Gaps }>;
  expectEvents(patterns: readonly string[], action?: Action, options: WaitOptions & Capped = {}): Promise<unknown> {
    return onBehalfOf(this.expectEvents, () => this.inOrder(patterns, action, options));
  }

  /**
   * Rejects if a match comes during the action, or within `timeoutMs` (500) after it. With no action, all the session's
   * events after `since` count. It also rejects if the pattern matches nothing declared, or if events were missed.
   */
  expectNoEvent(pattern: Pattern<App>, action?: Action, options: WaitOptions = {}): Promise<void> {
    return onBehalfOf(this.expectNoEvent, async () => {
      checkOptions(options, "since", "timeoutMs", "signal");
      checkAction(action);
      const { timeoutMs = DEFAULT_QUIET_MS, signal } = options;
      const before = action && (await this.present(signal));
      // The action may open the screen that declares the event, or close it.
      const wasDeclared = before && !(await undeclared(this.channel, before.sessionId, pattern, signal));
      await action?.();
      const selector = await this.subject.find(signal);
      await this.subject.catchUp?.(signal);
      const refusal = wasDeclared ? undefined : await undeclared(this.channel, selector, pattern, signal);
      if (refusal) throw refusal;
      const { since = before?.latestSeq ?? 0 } = options;
      const run = options.since === undefined ? before?.run : undefined;
      const wanted = { selector, name: pattern, since, run, timeoutMs };
      await requireAbsence(this.channel, wanted, () => this.subject.catchUp?.(signal), signal);
    });
  }

  /** Ends the session and its pairing. */
  revoke(): Promise<void> {
    return onBehalfOf(this.revoke, async () => {
      await this.channel.request("sessions.revoke", { selector: await this.subject.find() });
    });
  }

  /** Ends this client's calls and waits. The session goes on. An idle client does not keep a process alive. */
  close(): void {
    this.channel.close();
  }

  /** The session before an action, unless the action has yet to open the page. */
  private async present(signal?: AbortSignal): Promise<Session | undefined> {
    await this.subject.catchUp?.(signal);
    const { sessionId, alias } = this.subject;
    try {
      return await read(this.channel, "sessions.describe", { selector: sessionId ?? alias }, signal);
    } catch (error) {
      if (sessionId === undefined && hasType(error, "unknown_session")) return undefined;
      throw error;
    }
  }

  private async read<M extends Method, Options extends Abortable & Partial<ParamsOf<M>>>(
    method: M,
    options: Options,
    ...known: (keyof Options & string)[]
  ): Promise<Reply<M>> {
    checkOptions(options, ...known, "signal");
    const { signal, ...params } = options;
    const selector = await this.subject.find(signal);
    await this.subject.catchUp?.(signal);
    return read(this.channel, method, { ...params, selector } as ParamsOf<M>, signal);
  }

  private async send(call: CallTool, signal?: AbortSignal, onProgress?: CallOptions["onProgress"]): Promise<Called> {
    const { bookmarks } = this.subject;
    try {
      const called = await (bookmarks ? callOnceRegistered : callTool)(this.channel, call, signal, onProgress);
      bookmarks?.noteCall(called.cursor);
      return called;
    } catch (error) {
      const hasRun = error instanceof ControlError && /^tool_(?!not_found)/.test(error.type);
      if (hasRun) bookmarks?.noteCall(undefined);
      throw error;
    }
  }

  private async wait(wanted: Omit<WaitForEvent, "selector">, signal?: AbortSignal): Promise<Waited> {
    return waitForEvent(this.channel, { ...wanted, selector: await this.subject.find(signal) }, signal);
  }

  /** The daemon's own start may be too early, and another wait may take an event meanwhile. */
  private async waitForUntaken(wanted: WaitFor & { timeoutMs: number }, signal?: AbortSignal): Promise<Waited> {
    const { bookmarks } = this.subject;
    const { name } = wanted;
    const deadline = performance.now() + wanted.timeoutMs;
    let waited = await this.wait({ ...wanted, since: bookmarks?.since(name) }, signal);
    while (bookmarks?.take(name, waited.event.seq) === false) {
      waited = await this.wait({ ...wanted, since: bookmarks.latest(name), timeoutMs: msUntil(deadline) }, signal);
    }
    return waited;
  }

  private async inOrder(
    patterns: readonly string[],
    action: Action | undefined,
    options: WaitOptions & Capped,
  ): Promise<(AppEvent & Gaps)[]> {
    checkOptions(options, "since", "timeoutMs", "payloadMaxBytes", "signal");
    checkAction(action);
    const [first] = Array.isArray(patterns) ? (patterns as string[]) : [];
    if (first === undefined) throw invalid("The patterns must be a list of one or more names.");
    const { timeoutMs = this.waitTimeoutMs, signal } = options;
    if (!(Number.isInteger(timeoutMs) && timeoutMs > 0)) throw invalid("`timeoutMs` must be a whole number above 0.");
    const before = action && options.since === undefined ? await this.present(signal) : undefined;
    const { bookmarks } = this.subject;
    const untaken = bookmarks && (bookmarks.since(first) ?? bookmarks.latest(first));
    const since = options.since ?? (action ? (before?.latestSeq ?? 0) : untaken);
    const wait: Wait = (wanted, signal) => this.wait({ ...wanted, run: before?.run }, signal);
    const found = await findInOrder(wait, { ...options, patterns, since, timeoutMs }, action);
    patterns.forEach((pattern, index) => bookmarks?.take(pattern, found[index]!.event.seq));
    return found.map(flattenWait);
  }
}

function checkAction(action: unknown): void {
  if (action === undefined || typeof action === "function") return;
  throw invalid("The action must be a function, such as () => button.click(). For none, pass undefined.");
}
