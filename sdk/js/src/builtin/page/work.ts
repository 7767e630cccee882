import type { PendingRequest, PendingRequests } from "../../observe/pending";
import type { Disposer } from "../../types";
import type { Alarms } from "./alarms";
import { borrow } from "./borrow";

/** A debounce is shorter. A longer timer is more often the one that takes a message away again. */
const LONGEST_TIMER_MS = 500;
/** A tooltip takes longer to show. */
const LONGEST_HOVER_MS = 1000;
const MAX_DELAYS = 12;
const FRAME_MS = 16;

const placeOf = ({ method, url }: PendingRequest) => `${method} ${url.replace(/[?#].*/, "")}`;

/**
 * What the app has begun and not finished since the steps began: requests, reads of their bodies, and short timers.
 * What it repeats by itself, as a poll does, counts once at most.
 */
export class Work {
  /** True while a step runs, when whatever begins is the step's doing. */
  isStepRunning = false;
  isHovering = false;
  /** How many requests have counted. */
  requestCount = 0;
  readonly requests = new Set<PendingRequest>();
  private readonly others = new Set<unknown>();
  private readonly places: Set<string>;
  private readonly delays = new Set<number>();
  private readonly undo: Disposer[];

  constructor(
    pending: PendingRequests,
    private readonly alarms: Alarms,
    private readonly changed: () => void,
  ) {
    this.places = new Set(pending.list().map(placeOf));
    this.undo = [
      pending.onChange((request) => {
        if (this.requests.delete(request)) changed();
        else if (pending.list().includes(request) && this.isNew(this.places, placeOf(request))) {
          this.requests.add(request);
          this.requestCount++;
        }
      }),
      ...(["json", "text", "blob", "arrayBuffer"] as const).map((read) => this.watchBodies(read)),
      ...this.watchTimers(),
      ...(document.hidden ? this.runFrames() : []),
    ];
  }

  get isDone(): boolean {
    return this.requests.size === 0 && this.others.size === 0;
  }

  stop(): void {
    for (const undo of this.undo) undo();
  }

  private isNew<Key>(seen: Set<Key>, key: Key): boolean {
    const isNew = this.isStepRunning || !seen.has(key);
    seen.add(key);
    return isNew;
  }

  private finish(work: unknown): void {
    if (this.others.delete(work)) this.changed();
  }

  /** A fetch is no longer pending once its headers are in. */
  private watchBodies(read: "json" | "text" | "blob" | "arrayBuffer"): Disposer {
    let counted = 0;
    return borrow(Response.prototype, read, (original) => {
      const reading = original() as Promise<unknown>;
      if (counted >= this.requestCount) return reading;
      counted++;
      this.others.add(reading);
      return reading.finally(() => this.finish(reading));
    });
  }

  private watchTimers(): Disposer[] {
    const set = borrow(window, "setTimeout", (original, args) => {
      const id = original(...args);
      const ms = Number(args[1]) || 0;
      const hasRoom = this.isStepRunning || this.delays.size < MAX_DELAYS;
      if (ms <= (this.isHovering ? LONGEST_HOVER_MS : LONGEST_TIMER_MS) && hasRoom && this.isNew(this.delays, ms)) {
        this.others.add(id);
        // Timers of one length run in the order in which they were set.
        original(() => this.finish(id), ms);
      }
      return id;
    });
    return [set, borrow(window, "clearTimeout", (original, args) => (this.finish(args[0]), original(...args)))];
  }

  /** A hidden tab draws no frames, and apps wait for one before they show a menu or remove a dialog. */
  private runFrames(): Disposer[] {
    const cancelFrame = cancelAnimationFrame.bind(window);
    const due = new Map<unknown, Disposer>();
    const forget = (id: unknown) => (due.get(id)?.(), due.delete(id));
    const request = borrow(window, "requestAnimationFrame", (original, [callback]) => {
      const run = (time: number) => (forget(id), (callback as FrameRequestCallback)(time));
      const id = original(run) as number;
      due.set(
        id,
        this.alarms.after(FRAME_MS, () => (cancelFrame(id), run(performance.now()))),
      );
      return id;
    });
    const cancel = borrow(window, "cancelAnimationFrame", (original, [id]) => (forget(id), original(id)));
    return [request, cancel, () => due.forEach((stop) => stop())];
  }
}
