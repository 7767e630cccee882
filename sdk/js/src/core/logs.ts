import type { LogLevel } from "../types";
import { MAX_CONTENT_BYTES, type Wire } from "./frames";
import type { Clock } from "./host";
import { countIn } from "./json";
import { Outbox } from "./outbox";
import { abridge, utf8Length } from "./text";

export const LOG_LEVELS: readonly LogLevel[] = ["debug", "info", "warn", "error"];
export const MAX_BODY = 512;
export const MAX_STACK = 16;
const MAX_FRAME_TEXT = 512;
const MAX_URL = 2048;
const MAX_METHOD = 128;
const MAX_STATUS = 999;

const KEPT = { replayItems: 1000, replayBytes: 1024 * 1024, totalBytes: 1024 * 1024 };
/** So many logs of a burst are written one by one, since the app may be about to hang. The rest go so many at a time. */
const BURST = { first: 4, batch: 32 };
const REPEATS_MS = 1000;
/** The longest that an unfinished log holds up those behind it, or a reply. */
const LONGEST_WAIT_MS = 2000;
/** A finished log often means that the app has just learned the same thing, and may throw over it. */
const ROUNDS_BEFORE_A_REPLY = 2;

export interface LoggedRequest {
  method: string;
  url: string;
  status?: number | undefined;
  ms: number;
  bytes?: number | undefined;
  body?: string | undefined;
}

export interface LogEntry {
  name: string;
  level: LogLevel;
  message: string;
  stack?: string[];
  request?: LoggedRequest;
  /** The id of the request that a server was serving. */
  serving?: string;
}

/** What `observe()` adds to the answering of calls. */
export interface Watcher {
  /** Calls `run` once the platform has reported the rejections that are unhandled now. */
  readonly afterRejections?: ((run: () => void) => void) | undefined;
  /** An error's frames in the app's source files, where a dev server knows them. */
  sourceFrames(thrown: unknown): Promise<string[]> | undefined;
}

/** Identical logs, with no event between them. */
interface Series {
  readonly key: string;
  readonly entry: LogEntry;
  /** The position of the event that they followed. */
  readonly after: number;
  repeats: number;
  ts: number;
}

/** A run's logs, which are numbered in the order in which they happened, though some take time to finish. */
export class Logs {
  readonly outbox: Outbox;
  watcher: Watcher | undefined;
  /** A Node process sees each entry first, and may give it to another session. */
  router: ((entry: LogEntry, keepIn: (logs: Logs) => void) => void) | undefined;
  isAttached = false;
  /** For a host where a write costs more than making the log does. */
  batchesBursts = false;
  private inBurst = 0;
  private readonly queue: { isReady: boolean; run: () => void; after: number | undefined }[] = [];
  private entriesInQueue = 0;
  private latest: Series | undefined;
  private cancelRepeatsTimer: (() => void) | undefined;
  private readonly heldReplies = new Set<() => void>();

  constructor(
    private readonly clock: Clock,
    private readonly events: Outbox,
  ) {
    this.outbox = new Outbox(clock, KEPT, { leader: events });
  }

  /**
   * `finish` may change the entry until its promise settles. It is not called for a repeat, which shares the work. An
   * entry that `mayDiffer` once it is finished, as two failures' bodies may, is never taken for a repeat.
   */
  record(entry: LogEntry, finish?: () => Promise<unknown> | undefined, { mayDiffer = false } = {}): void {
    if (this.router) this.router(entry, (logs) => logs.keep(entry, finish, mayDiffer));
    else this.keep(entry, finish, mayDiffer);
  }

  private keep(entry: LogEntry, finish: (() => Promise<unknown> | undefined) | undefined, mayDiffer: boolean): void {
    entry.message = abridge(entry.message);
    const after = this.events.position;
    const key = [after, entry.name, entry.level, entry.message, entry.stack, entry.request?.body, entry.serving].join(
      "\0",
    );
    const ts = this.clock.now();
    if (key === this.latest?.key && !mayDiffer) {
      this.latest.repeats++;
      this.latest.ts = ts;
      this.cancelRepeatsTimer ??= this.clock.after(REPEATS_MS, () => this.endRepeats());
      return;
    }
    this.endRepeats();
    this.latest = { key, entry, repeats: 0, ts, after };
    this.post(this.latest, 1, finish?.());
  }

  /** The highest number of all that has happened. No repeat is counted across it. */
  mark(): number {
    this.endRepeats();
    this.latest = undefined;
    return this.outbox.posted + this.entriesInQueue;
  }

  /** Numbers the repeats that have been counted. */
  endRepeats(): void {
    if (!this.latest?.repeats) return;
    const { repeats } = this.latest;
    this.latest.repeats = 0;
    this.cancelRepeatsTimer?.();
    this.cancelRepeatsTimer = undefined;
    this.post(this.latest, repeats);
  }

  /** Makes the replies that follow wait for `work`, as for an unfinished log. */
  holdFor(work: Promise<unknown>): void {
    this.enqueue(() => undefined, work);
  }

  /** Runs `reply` once the logs before it, and those under way, are written. It waits at most `patienceMs` for the latter. */
  follow(reply: () => void, patienceMs: number): void {
    if (!this.isAttached) return reply();
    let cancelLimit: (() => void) | undefined;
    const release = () => {
      if (!this.heldReplies.delete(release)) return;
      // The limit runs on, since an event that the reply follows may be waiting for a later log.
      this.outbox.follow(() => (reply(), this.events.follow(() => cancelLimit?.())));
    };
    const wait = (rounds: number) => {
      const proceed = () => {
        this.endRepeats();
        if (this.queue.length === 0 || !this.heldReplies.has(release)) return release();
        cancelLimit ??= this.clock.after(Math.min(patienceMs, LONGEST_WAIT_MS), () => this.hurry());
        this.enqueue(rounds > 1 ? () => wait(rounds - 1) : release);
      };
      if (this.watcher?.afterRejections) this.watcher.afterRejections(proceed);
      else proceed();
    };
    this.heldReplies.add(release);
    wait(ROUNDS_BEFORE_A_REPLY);
  }

  /** Writes everything now, finished or not, and then the replies that waited. */
  flush(): void {
    this.hurry();
    this.outbox.flush();
  }

  /** A daemon that says nothing of what it has `received` takes no logs. */
  attach(wire: Wire, received: number | undefined): void {
    if (received === undefined) return;
    this.isAttached = true;
    const write = (first: number, logs: readonly string[]) =>
      wire.send("log_batch", { first: String(first), logs: `[${logs.join(",")}]` });
    this.outbox.attach({ batchBytes: MAX_CONTENT_BYTES, isBusy: () => wire.isBusy(), write }, received);
  }

  detach(): void {
    this.isAttached = false;
    this.heldReplies.clear();
    this.outbox.detach();
  }

  private hurry(): void {
    this.endRepeats();
    while (this.queue.length > 0) this.queue.shift()?.run();
    this.holdEvents();
    this.heldReplies.forEach((release) => release());
  }

  private post({ entry, ts, after }: Series, count: number, until?: Promise<unknown>): void {
    this.entriesInQueue++;
    this.enqueue(
      () => {
        this.entriesInQueue--;
        const json = encodeEntry(entry, ts, count);
        // A write costs a server more than a request does, and no digest waits for a success.
        const canWait = entry.name === "request.served" && entry.level === "info";
        this.outbox.post(json, utf8Length(json), after, canWait || this.joinsBurst(entry));
      },
      until,
      after,
    );
  }

  /** A burst is what the app logs before its code returns. A problem never waits, and takes the rest along. */
  private joinsBurst({ level }: LogEntry): boolean {
    if (!this.batchesBursts) return false;
    if (++this.inBurst === 1) {
      void Promise.resolve().then(() => {
        this.inBurst = 0;
        this.outbox.drain();
      });
    }
    return this.inBurst > BURST.first && this.inBurst % BURST.batch !== 0 && (level === "info" || level === "debug");
  }

  private enqueue(run: () => void, until?: Promise<unknown>, after?: number): void {
    const step = { isReady: !until, run, after };
    this.queue.push(step);
    if (until) {
      const ready = () => {
        cancelLimit();
        step.isReady = true;
        this.advance();
      };
      const cancelLimit = this.clock.after(LONGEST_WAIT_MS, ready);
      until.then(ready, ready);
    }
    this.advance();
  }

  private advance(): void {
    while (this.queue[0]?.isReady || this.queue.length > KEPT.replayItems) this.queue.shift()?.run();
    this.holdEvents();
  }

  /** An event may end a wait, whose digest must have the logs that came before it, finished or not. */
  private holdEvents(): void {
    this.events.holdAfter(this.queue.find(({ after }) => after !== undefined)?.after ?? Infinity);
  }
}

/** A field past its limit would end the session. */
function encodeEntry({ name, level, message, stack, request, serving }: LogEntry, ts: number, count: number): string {
  return JSON.stringify({
    name,
    ts,
    level,
    message,
    stack: stack?.length ? stack.slice(0, MAX_STACK).map((frame) => abridge(frame, MAX_FRAME_TEXT)) : undefined,
    serving,
    count: count > 1 ? count : undefined,
    request: request && {
      method: abridge(request.method, MAX_METHOD) || "?",
      url: abridge(request.url, MAX_URL),
      // An app may have put a mock in place of its fetch or its clock.
      status: Number(request.status) <= MAX_STATUS ? countIn(request.status) : undefined,
      ms: countIn(request.ms) ?? 0,
      bytes: countIn(request.bytes),
      body: request.body ? abridge(request.body, MAX_BODY) : undefined,
    },
  });
}
