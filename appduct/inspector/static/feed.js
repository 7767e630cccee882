// Reads the daemon's timeline into a recording. Each page is asked for once the last has been taken, so a flood
// never queues up here: what the daemon has let go meanwhile comes as a gap.

import { keyOf } from "./entries.js";
import { Recording } from "./recording.js";
import { ask, Refusal, refusal } from "./server.js";

const PAYLOAD_BYTES = 2048;
const MOST_FOUND = 20_000;
// The banner tells of these.
const TOLD_ELSEWHERE = ["inspector_gone", "connection_error", "unknown_session"];

export class Feed {
  scope;
  recording = new Recording();
  hasRead = false;
  problem = "";
  /** Rises when a search has found more. */
  finds = 0;
  /** The session that has taken this one's history on, when its app came back after it had expired. */
  heir = "";
  /** @type {ReadTimeline} */
  #next;
  #search;
  /** @type {Set<CallRow>} */
  #inDoubt = new Set();
  #isReading = false;

  /** @param {{selector?: string}} scope */
  constructor(scope) {
    this.#next = this.scope = scope;
    this.#search = this.#searchFor("");
  }

  /** Resolves to whether there is more to read at once. */
  async readOn() {
    if (this.#isReading) return false;
    this.#isReading = true;
    try {
      const page = await ask("timeline.read", { ...this.#next, payloadMaxBytes: PAYLOAD_BYTES });
      this.recording.take(page.entries, this.#next);
      this.#next = { cursor: page.cursor };
      this.hasRead = true;
      this.heir = page.sessionId ?? "";
      this.problem = "";
      if (page.ended || page.entries.some((entry) => entry.kind === "gap" && entry.of.includes("call"))) {
        this.#inDoubt = new Set(this.recording.running.values());
      }
      await this.#settleDoubts();
      return (await this.#searchOn()) || page.remaining > 0;
    } catch (error) {
      const { type, message } = refusal(error);
      if (!TOLD_ELSEWHERE.includes(type)) this.problem = message;
      if (type === "unknown_session") this.recording.running.forEach((call) => this.recording.lose(call));
      return false;
    } finally {
      this.#isReading = false;
    }
  }

  /** The keys of the entries in which the daemon has found the text so far. A row holds only the start of a value.
   * @param {string} text */
  found(text) {
    if (text !== this.#search.text) this.#search = this.#searchFor(text);
    return this.#search.keys;
  }

  /** @param {string} text @returns {{text: string, next: ReadTimeline, keys: Set<string>}} */
  #searchFor(text) {
    return { text, next: this.scope, keys: new Set() };
  }

  async #searchOn() {
    const search = this.#search;
    const { text, next, keys } = search;
    if (!text) return false;
    const page = await ask("timeline.read", { ...next, text, kinds: ["call", "event"], payloadMaxBytes: 1 });
    search.next = { cursor: page.cursor };
    for (const entry of page.entries) keys.add(keyOf(entry));
    for (const key of keys) if (keys.size > MOST_FOUND) keys.delete(key);
    this.finds += page.entries.length;
    return page.remaining > 0;
  }

  /** A gap does not say which calls are gone. */
  async #settleDoubts() {
    for (const call of this.#inDoubt) {
      if (!call.outcome && !(await placeBefore(call))) this.recording.lose(call);
      this.#inDoubt.delete(call);
    }
  }
}

/** A read whose first match is the row, while the daemon holds it.
 * @param {CallRow | EventRow | LogRow} row @returns {Promise<ReadTimeline | undefined>} */
export async function placeBefore(row) {
  let query = { ...row.from, kinds: [row.kind] };
  for (;;) {
    const page = await ask("timeline.read", { ...query, payloadMaxBytes: 1 });
    const earlier = page.entries.filter(keyOf).findIndex((entry) => keyOf(entry) === keyOf(row));
    if (earlier === 0) return query;
    if (earlier < 0 && !page.remaining) return undefined;
    const { cursor } =
      earlier < 0 ? page : await ask("timeline.read", { ...query, payloadMaxBytes: 1, limit: earlier });
    query = { cursor, kinds: query.kinds };
  }
}

/** The row with nothing cut. It rejects once the daemon has let it go.
 * @template {CallRow | EventRow} R @param {R} row @returns {Promise<R>} */
export async function whole(row) {
  let query = await placeBefore(row);
  while (query) {
    const { entries, cursor } = await ask("timeline.read", { ...query, limit: 1 });
    const entry = entries.find(keyOf);
    if (entry && keyOf(entry) === keyOf(row)) return /** @type {R} */ ({ ...entry, order: row.order });
    // A large entry does not fit on a page after a gap or a relaunch.
    query = entry || !entries.length ? undefined : { cursor, kinds: query.kinds };
  }
  throw new Refusal("invalid_request", `The daemon no longer holds this ${row.kind}.`);
}
