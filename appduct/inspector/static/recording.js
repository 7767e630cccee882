// A timeline, as far as the page holds it, and its counts. It asks no server: it is given its entries.

import { isMark, keyOf, severityOf, textsOf } from "./entries.js";

/** @typedef {Lane | "mark"} Room */

// Each kind has room of its own, so that a flood of events pushes out no call, log or relaunch.
const MOST_ROWS = { event: 10_000, log: 5000, call: 2000, mark: 2000 };
const MOST_CHARACTERS = 4_000_000;
// Rows are let go in bulk, down to this share of the room.
const KEPT_SHARE = 0.8;
const MOST_NAMES = 5000;
/** @type {Lane[]} */
export const LANES = ["call", "event", "log"];
export const PLOTTED_SECONDS = 3600;

/** A gap with a count is held with its kind, so that the count goes into the gap that replaces them.
 * @param {Row} row @returns {Room} */
const roomOf = (row) => (row.kind === "gap" && row.dropped ? row.of[0] : isMark(row) ? "mark" : row.kind);

/** @param {Row} row */
const sizeOf = (row) => textsOf(row).reduce((size, text = "") => size + text.length, 0);

/** A device's clock may be ahead.
 * @param {Entry} entry */
const timeOf = (entry) => Math.min(entry.ts, entry.kind === "event" ? entry.receivedAt : Date.now());

export class Recording {
  /** It is only ever added to. When rows are let go, another array takes its place.
   * @type {Row[]} */
  rows = [];
  /** Rises with each change of the rows. */
  version = 0;
  /** How many rows there have been. */
  total = 0;
  /** @type {Map<string, {count: number, ts: number}>} */
  seen = new Map();
  /** Whether there were events that `seen` does not count. */
  hasUncounted = false;
  /** The counts of each Unix second.
   * @type {Map<number, Record<Lane | "problem", number>>} */
  activity = new Map();
  /** For each kind, the latest Unix second before which some went uncounted. */
  missedAt = { call: 0, event: 0, log: 0, problem: 0 };
  /** @type {Map<string, CallRow>} */
  running = new Map();
  #held = {
    event: { rows: 0, size: 0 },
    log: { rows: 0, size: 0 },
    call: { rows: 0, size: 0 },
    mark: { rows: 0, size: 0 },
  };

  /** When the last entry came, in Unix ms, for a recording to which no more will come.
   * @type {number | undefined} */
  endsAt;

  /** One that has ended, and so need not let any row go.
   * @param {Entry[]} entries */
  static of(entries) {
    const recording = new Recording();
    recording.endsAt = entries.reduce((last, entry) => (isMark(entry) ? last : Math.max(last, timeOf(entry))), 0);
    recording.take(entries);
    return recording;
  }

  /** @param {Entry[]} entries @param {ReadTimeline} [from] */
  take(entries, from) {
    for (const entry of entries) {
      const call = entry.kind === "call" && this.running.get(keyOf(entry));
      if (call) this.#end(call, entry);
      else this.#add(Object.assign(entry, { order: ++this.total, from }));
    }
    if (this.endsAt !== undefined) return;
    for (const room of /** @type {Room[]} */ (Object.keys(MOST_ROWS))) this.#trim(room);
    const oldest = Date.now() / 1000 - PLOTTED_SECONDS;
    for (const second of this.activity.keys()) if (second < oldest) this.activity.delete(second);
  }

  /** @param {CallRow} call */
  lose(call) {
    this.#end(call, { isLost: true });
  }

  /** @param {Row} row */
  #add(row) {
    this.version++;
    this.rows.push(row);
    this.#hold(row, 1);
    if (row.kind === "gap") {
      this.hasUncounted ||= row.of.includes("event");
      // Nobody knows when they happened, so they are not plotted.
      if (row.dropped) this.missedAt[row.of[0]] = Math.floor(row.ts / 1000);
    }
    if (isMark(row)) return;
    this.#plot(row, row.kind);
    this.#plotProblem(row);
    if (row.kind === "call" && !row.outcome) this.running.set(keyOf(row), row);
    if (row.kind === "event") {
      const count = this.seen.get(row.name)?.count ?? 0;
      if (count || this.seen.size < MOST_NAMES) this.seen.set(row.name, { count: count + 1, ts: row.ts });
      else this.hasUncounted = true;
    }
  }

  /** @param {CallRow} call @param {Entry | {isLost: true}} ending */
  #end(call, ending) {
    if (!this.running.delete(keyOf(call))) return;
    this.version++;
    this.#hold(call, -1);
    this.#hold(Object.assign(call, ending), 1);
    this.#plotProblem(call);
  }

  /** @param {Row} row @param {1 | -1} sign */
  #hold(row, sign) {
    const held = this.#held[roomOf(row)];
    held.rows += sign;
    held.size += sign * sizeOf(row);
  }

  /** The logs in a call's digest are counted by themselves.
   * @param {Row} row */
  #plotProblem(row) {
    if (row.kind === "call" ? severityOf(row) === "failure" : severityOf(row)) this.#plot(row, "problem");
  }

  /** @param {Row} row @param {Lane | "problem"} line */
  #plot(row, line) {
    const second = Math.floor(timeOf(row) / 1000);
    const counts = this.activity.get(second) ?? { call: 0, event: 0, log: 0, problem: 0 };
    counts[line] += (row.kind === "log" && row.count) || 1;
    this.activity.set(second, counts);
  }

  /** Puts one gap in place of the room's oldest rows.
   * @param {Room} room */
  #trim(room) {
    const held = this.#held[room];
    /** @param {number} share */
    const isOver = (share) => held.rows > MOST_ROWS[room] * share || held.size > MOST_CHARACTERS * share;
    if (!isOver(1)) return;
    let dropped = 0;
    this.rows = this.rows.flatMap((row) => {
      if (roomOf(row) !== room || !isOver(KEPT_SHARE)) return row;
      this.#hold(row, -1);
      this.running.delete(keyOf(row));
      dropped += row.kind === "gap" ? (row.dropped ?? 0) : 1;
      if (isOver(KEPT_SHARE)) return [];
      const { alias, sessionId, run, ts, order } = row;
      const missing =
        room === "mark"
          ? { of: LANES, message: "Up to here, this page no longer holds the relaunches and gaps." }
          : { of: [room], dropped, message: "Up to here, this page no longer holds them." };
      return { kind: "gap", reason: "dropped", alias, sessionId, run, ts, order, ...missing };
    });
    held.rows++;
  }
}
