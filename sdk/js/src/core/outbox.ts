import type { Clock } from "./host";

const OVERHEAD_BYTES = 64;
/** No platform tells a script when a WebSocket has drained. */
const DRAIN_POLL_MS = 10;
const AFTER_BYTES = `,"after":${2 ** 48}`.length;

export interface Bounds {
  /** What is kept of the sent items, to send again after a loss. */
  readonly replayItems: number;
  readonly replayBytes: number;
  /** What is kept in all. No socket drains while the app's code runs, so this is the longest burst that arrives whole. */
  readonly totalBytes: number;
}

export interface Channel {
  /** The most bytes of items, with a comma after each, that one write may hold. */
  readonly batchBytes: number;
  isBusy(): boolean;
  /** False when the socket is closing, and nothing was taken. */
  write(first: number, items: readonly string[]): boolean;
}

interface Item {
  readonly json: string;
  /** The bytes of all the items before this one. */
  readonly offset: number;
  readonly bytes: number;
  /** A position of the leader. */
  readonly after: number;
}

/** Numbers items from 1, keeps the latest, and writes them in order as fast as a channel takes them. */
export class Outbox {
  /** The highest number given out. */
  posted = 0;
  private items = new Map<number, Item>();
  private bytes = 0;
  /** How far new runs have lowered the numbers, in all. */
  private lowered = 0;
  /** The highest number that was ever written. */
  private sent = 0;
  /** The highest number that the latest channel needs no more. */
  private written = 0;
  private channel: Channel | undefined;
  /** The outbox that has this one as its leader. */
  private trailer: Outbox | undefined;
  private followers: { after: number; run: () => void }[] = [];
  private cancelPoll: (() => void) | undefined;
  private overflowing = false;
  private heldAfter = Infinity;

  /**
   * `overflowed` is called when unsent items begin to be lost, and not again until all were written. With a `leader`,
   * each item is written with `after`, the number of the leader's item that it followed, and before the leader's next.
   */
  constructor(
    private readonly clock: Clock,
    private readonly bounds: Bounds,
    private readonly options: { overflowed?: () => void; leader?: Outbox } = {},
  ) {
    if (options.leader) options.leader.trailer = this;
  }

  /** How many numbers were never written, whether or not their items are still kept. */
  get unsent(): number {
    return this.posted - this.sent;
  }

  /** The latest item's place. Unlike its number, it stays the same in a new run. */
  get position(): number {
    return this.posted + this.lowered;
  }

  /** An item that `canWait` goes with the next write, or after a moment, so that many share one. */
  post(json: string, bytes: number, after = 0, canWait = false): void {
    this.items.set(++this.posted, { json, offset: this.bytes, bytes, after });
    this.bytes += bytes;
    if (canWait) this.poll();
    else this.drain();
    const lostSome = this.trim();
    if (!lostSome || this.overflowing) return;
    this.overflowing = true;
    this.options.overflowed?.();
  }

  /** Runs `run` once all that is posted by now has been written. It is forgotten if the channel goes first. */
  follow(run: () => void): void {
    this.followers.push({ after: this.posted, run });
    this.drain();
  }

  /** Writes nothing past this position, which an item that the trailer is still to get will follow. */
  holdAfter(position: number): void {
    const isReleased = position > this.heldAfter;
    this.heldAfter = position;
    if (!isReleased) return;
    this.drain();
    this.trailer?.drain();
  }

  /** The next `drain` writes what follows `received`, or else what was never sent. Every new item follows. */
  attach(channel: Channel, received = this.sent): void {
    this.channel = channel;
    this.written = Math.min(received, this.posted);
  }

  detach(): void {
    this.channel = undefined;
    this.followers = [];
    this.cancelPoll?.();
    this.cancelPoll = undefined;
  }

  /** Writes everything, however busy the channel is. */
  flush(): void {
    this.drain(true);
  }

  /** Forgets what was sent, and numbers the rest from 1, or after a gap for items that were lost elsewhere. */
  restart(gap = 0): void {
    const items = new Map<number, Item>();
    this.items.forEach((item, number) => number > this.sent && items.set(number - this.sent + gap, item));
    this.items = items;
    this.lowered += this.sent - gap;
    this.posted = this.unsent + gap;
    this.sent = this.written = 0;
  }

  /** The JSON of the kept items that are numbered above `number`. */
  itemsAfter(number: number): string[] {
    return Array.from(this.items).flatMap(([each, item]) => (each > number ? [item.json] : []));
  }

  /** Becomes empty, and returns the kept items that were never sent. */
  takeUnsent(): string[] {
    const unsent = this.itemsAfter(this.sent);
    this.sent = this.posted;
    this.restart();
    return unsent;
  }

  /** Writes what the channel has room for. */
  drain(evenIfBusy = false): void {
    for (let channel = this.channel; channel; channel = this.channel) {
      while (this.followers[0] && this.followers[0].after <= this.written) this.followers.shift()?.run();
      if (this.written === this.posted) return void (this.overflowing = false);
      if (!evenIfBusy && channel.isBusy()) return this.poll();
      if (!(this.options.leader ?? this).whoseTurn().writeBatch()) return;
    }
  }

  private poll(): void {
    this.cancelPoll ??= this.clock.after(DRAIN_POLL_MS, () => {
      this.cancelPoll = undefined;
      this.drain();
      this.trim();
    });
  }

  private get oldest(): number {
    return this.posted - this.items.size + 1;
  }

  private get next(): number {
    return Math.max(this.written + 1, this.oldest);
  }

  /** The highest number that came before the trailer's next item. */
  private endOfTurn(): number {
    const item = this.trailer?.channel && this.trailer.items.get(this.trailer.next);
    return item ? item.after - this.lowered : Infinity;
  }

  private whoseTurn(): Outbox {
    return this.trailer && (this.written === this.posted || this.next > this.endOfTurn()) ? this.trailer : this;
  }

  private writeBatch(): boolean {
    const { channel, next: first, options } = this;
    if (!channel) return false;
    const lastAllowed = this.trailer?.channel ? this.heldAfter - this.lowered : Infinity;
    if (first > lastAllowed) return false;
    const last = Math.min(this.endOfTurn(), lastAllowed);
    const batch: string[] = [];
    let room = channel.batchBytes;
    for (let item = this.items.get(first); item; item = this.items.get(first + batch.length)) {
      room -= item.bytes + 1 + (options.leader ? AFTER_BYTES : 0);
      if (batch.length > 0 && (room < 0 || first + batch.length > last)) break;
      const after = options.leader && Math.max(item.after - options.leader.lowered, 0);
      batch.push(after === undefined ? item.json : `${item.json.slice(0, -1)},"after":${after}}`);
    }
    if (batch.length > 0 && !channel.write(first, batch)) return false;
    this.written = first + batch.length - 1;
    this.sent = Math.max(this.sent, this.written);
    return true;
  }

  /** Drops the oldest items that are past a limit, and says whether one of them was still to be written. */
  private trim(): boolean {
    const { replayItems, replayBytes, totalBytes } = this.bounds;
    const offsetOf = (number: number) => this.items.get(number)?.offset ?? this.bytes;
    let lostSome = false;
    for (let oldest = this.oldest; ; oldest++) {
      const isSpare =
        oldest <= this.written &&
        (this.written - oldest >= replayItems || offsetOf(this.written + 1) - offsetOf(oldest + 1) >= replayBytes);
      const total = this.bytes - offsetOf(oldest) + this.items.size * OVERHEAD_BYTES;
      if (!isSpare && total <= totalBytes) return lostSome;
      this.items.delete(oldest);
      lostSome ||= oldest > this.written;
    }
  }
}
