import type { Client } from "../core/client";
import { frameLines } from "../core/errors";
import type { LogEntry, LoggedRequest, Logs } from "../core/logs";
import { abridge } from "../core/text";
import { draft } from "./format";
import { safely } from "./hooks";
import { innerErrors, isPlainError, peekError, type Proxies } from "./peek";
import { PendingRequests } from "./pending";
import type { Mocker, Recorder } from "./request-hooks";
import { describeFrames, parseFrames, type Frame, type MapFrames } from "./stacks";

/** A flood of errors must not become a flood of requests to the dev server. */
const MAX_STACKS_BEING_MAPPED = 16;
// eslint-disable-next-line no-control-regex
const TERMINAL_STYLE = /\x1b\[[\d;]*m/g;

/** What a plugin knows of its server. */
export interface DevServer {
  /** The start of a source's path that says nothing. */
  readonly root?: string;
  /** Where `root` is in the project, such as "app/". */
  readonly rootInProject?: string;
  /** Where the page's scripts come from, which a backend's page does not. */
  readonly origin?: string;
  readonly mapFrames?: (frames: Frame[], observer: Observer) => ReturnType<MapFrames>;
  /** Matches the requests that the dev server's own client makes. */
  readonly ownRequests?: RegExp;
  /** Records what only it can tell, such as build errors. */
  readonly watch?: (observer: Observer) => void;
}

/** Gives the function that puts the start of a failed response's body in its log, where that body can be had. */
export type BodyReader = (response: Response) => ((request: LoggedRequest) => Promise<void>) | undefined;

/** What `observe()` does on one platform. */
export interface Platform {
  readonly root?: string;
  readonly proxies: Proxies;
  readonly afterRejections?: (run: () => void) => void;
  readonly createMapper?: (observer: Observer) => MapFrames;
  watch(observer: Observer): void;
}

/** Takes a console.warn or console.error that is a framework's report of an error, and says whether it did. */
export type Recognizer = (args: unknown[], callSite: string[], level: LogEntry["level"]) => boolean;

/** Turns what the hooks see into logs, with their stacks mapped. */
export class Observer {
  readonly logs: Logs;
  readonly pending = new PendingRequests();
  readonly recognizers: Recognizer[] = [];
  /** The errors with which a browser failed the requests of a page that it was leaving. */
  readonly causedByLeaving = new WeakSet<object>();
  recorder: Recorder | undefined;
  mocker: Mocker | undefined;
  devServer: DevServer | undefined;
  /** True while a fetch begins. React Native builds its fetch on XMLHttpRequest, and one request is one log. */
  isInsideRequest = false;
  /** True while a message is recorded. One method may be built on another, and a proxy's trap may log. */
  isInsideConsole = false;
  private isStarted = false;
  /** As it was before the app's wrappers, spies and mocks, none of which should see our requests. */
  private ownFetch: typeof fetch | undefined;
  private mapByDefault: MapFrames | undefined;
  private readonly beingMapped = new Map<string, Promise<string[]>>();
  /** Frameworks pass one error through several channels, one after another. */
  private justRecorded: unknown;

  constructor(
    readonly client: Client,
    readonly platform: Platform,
  ) {
    this.logs = client.run.logs;
  }

  start(): void {
    if (this.isStarted) return;
    this.isStarted = true;
    this.ownFetch = globalThis.fetch?.bind(globalThis);
    this.mapByDefault = this.platform.createMapper?.(this);
    this.logs.watcher = {
      afterRejections: this.platform.afterRejections,
      sourceFrames: (thrown) => safely(() => this.map(this.stackOf(thrown))),
    };
    safely(() => this.platform.watch(this));
    safely(() => this.devServer?.watch?.(this));
  }

  useDevServer(devServer: DevServer): void {
    if (this.devServer) return;
    this.devServer = devServer;
    if (this.isStarted) safely(() => devServer.watch?.(this));
  }

  /** `lines` are frames as the engine writes them. `complete` gives the whole of a message that has gaps. */
  record(entry: LogEntry, lines: string[] = [], complete?: () => string): void {
    entry.message = entry.message.replace(TERMINAL_STYLE, "");
    if (lines.length === 0 && !complete) return this.logs.record(entry);
    entry.stack = lines;
    const finish = () => {
      entry.stack = this.describe(parseFrames(lines));
      const mapping = this.map(lines)?.then((stack) => (entry.stack = stack));
      return complete ? Promise.all([this.completeLater(entry, complete), mapping]) : mapping;
    };
    this.logs.record(entry, finish, { mayDiffer: complete !== undefined });
  }

  /** Records values as a console would show them. */
  recordValues(kind: Pick<LogEntry, "name" | "level">, values: unknown[], lines?: string[], note = ""): void {
    const { text, complete } = draft(values, this.platform.proxies);
    this.record({ ...kind, message: text + note }, lines, complete && (() => complete() + note));
  }

  /** `place` serves for something thrown that has no stack of its own. */
  recordError(name: string, thrown: unknown, { note = "", place = [] as string[] } = {}): void {
    if (this.isEcho(thrown) || this.causedByLeaving.has(thrown as object)) return;
    safely(() => {
      this.expectEcho(thrown);
      const lines = this.stackOf(thrown);
      this.recordValues({ name, level: "error" }, [thrown], lines.length > 0 ? lines : place, note);
    });
  }

  errorAmong(values: unknown[]): Error | undefined {
    return values.find((value) => isPlainError(value, this.platform.proxies));
  }

  stackOf(thrown: unknown): string[] {
    const error = this.errorAmong([thrown]);
    if (!error) return [];
    const own = frameLines(peekError(error));
    // What Promise.any rejects with has no frames of its own.
    const inner = own.length === 0 && this.errorAmong(innerErrors(error, this.platform.proxies));
    return inner ? frameLines(peekError(inner)) : own;
  }

  recordRenderError(thrown: unknown, componentStack = ""): void {
    const component = /^\s*(?:at |in )?([\w$.]+)/.exec(componentStack)?.[1];
    this.recordError("error.render", thrown, { note: component ? ` (in <${component}>)` : "" });
  }

  isEcho(thrown: unknown): boolean {
    return thrown !== undefined && thrown === this.justRecorded;
  }

  /** For the SDK's own requests, which are not the app's to see in its logs. */
  fetchUnseen(url: string, init?: RequestInit): Promise<Response> {
    return this.insideRequest(() => this.ownFetch!(url, init));
  }

  insideRequest<T>(begin: () => T): T {
    const before = this.isInsideRequest;
    this.isInsideRequest = true;
    try {
      return begin();
    } finally {
      this.isInsideRequest = before;
    }
  }

  private async completeLater(entry: LogEntry, complete: () => string): Promise<void> {
    await Promise.resolve();
    this.isInsideConsole = true;
    const message = safely(complete) ?? entry.message;
    this.isInsideConsole = false;
    entry.message = abridge(message.replace(TERMINAL_STYLE, ""));
  }

  private expectEcho(thrown: unknown): void {
    if (!this.errorAmong([thrown])) return;
    this.justRecorded = thrown;
    void Promise.resolve().then(() => (this.justRecorded = undefined));
  }

  private describe(frames: Frame[]): string[] {
    return describeFrames(frames, this.devServer?.root ?? this.platform.root, this.devServer?.rootInProject);
  }

  private map(lines: string[]): Promise<string[]> | undefined {
    const mapFrames = this.devServer?.mapFrames ?? this.mapByDefault;
    if (!mapFrames || lines.length === 0) return undefined;
    const key = lines.join("\n");
    if (!this.beingMapped.has(key) && this.beingMapped.size < MAX_STACKS_BEING_MAPPED) {
      const frames = parseFrames(lines);
      const mapping = mapFrames(frames, this)
        .then((mapped) => frames.map((frame, index) => mapped[index] ?? frame))
        .catch(() => frames)
        .then((known) => (this.beingMapped.delete(key), this.describe(known)));
      this.beingMapped.set(key, mapping);
    }
    return this.beingMapped.get(key);
  }
}
