// What the panels share: the daemon's sessions, the one that is chosen, and its timeline.

import { Feed } from "./feed.js";
import { ask, refusal } from "./server.js";

const OVERVIEW_MS = 500;
const TIMELINE_MS = 200;
const MOST_FEEDS = 4;

/** Those of the sessions that were chosen last, so that coming back to one shows the same rows.
 * @type {Map<string, Feed>} */
const feeds = new Map();

export const state = {
  /** @type {"connecting" | "open" | "gone" | "refused"} */
  server: "connecting",
  /** Why the daemon cannot be reached, while it cannot. */
  daemonProblem: "",
  /** @type {Overview | undefined} */
  overview: undefined,
  /** The chosen session. After it has ended it stays, so that no call goes to an app that nobody chose.
   * @type {Session | undefined} */
  session: undefined,
  hasEnded: false,
  feed: new Feed({}),
  /** Every session's timeline, which the Timeline panel shows in place of the chosen one's while it is set.
   * @type {Feed | undefined} */
  merged: undefined,
  /** Set by the page, which then draws. */
  changed() {},
};

/** What a reload of this tab keeps.
 * @template T @param {string} key @param {T} initial @returns {T} */
export const recall = (key, initial) => JSON.parse(sessionStorage.getItem(key) ?? "null") ?? initial;

/** @param {string} key @param {unknown} value */
export const remember = (key, value) => sessionStorage.setItem(key, JSON.stringify(value));

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @param {Session} session */
export function choose(session) {
  const isAnother = session.sessionId !== state.session?.sessionId;
  state.session = session;
  state.hasEnded = !state.overview?.sessions.some((each) => each.sessionId === session.sessionId);
  if (isAnother) {
    remember("session", session);
    state.feed = feeds.get(session.sessionId) ?? new Feed({ selector: session.sessionId });
    feeds.delete(session.sessionId);
    feeds.set(session.sessionId, state.feed);
    for (const id of feeds.keys()) if (feeds.size > MOST_FEEDS) feeds.delete(id);
    void keepReading();
  }
  state.changed();
}

/** @type {Feed | undefined} */
let everySession;

/** @param {boolean} isMerged */
export function merge(isMerged) {
  remember("isMerged", isMerged);
  state.merged = isMerged ? (everySession ??= new Feed({})) : undefined;
  void keepReading();
}

export async function refresh() {
  try {
    const { sessions } = (state.overview = await ask("overview"));
    state.daemonProblem = "";
    /** @type {Session | undefined} */
    const chosen = state.session ?? recall("session", undefined);
    // Only the daemon knows whether a new session is the same app's. Any app can take an alias.
    const session = chosen
      ? (sessions.find((each) => [chosen.sessionId, state.feed.heir].includes(each.sessionId)) ?? chosen)
      : (sessions.find((each) => each.state === "active") ?? sessions.at(0));
    if (session) return choose(session);
  } catch (error) {
    if (refusal(error).type !== "inspector_gone") state.daemonProblem = refusal(error).message;
  }
  state.changed();
}

export async function keepRefreshing() {
  for (;;) {
    await sleep(OVERVIEW_MS);
    await refresh();
  }
}

let readers = 0;

/** Until another session, or all of them, is chosen. */
async function keepReading() {
  for (const reader = ++readers; reader === readers;) {
    const hasMore = (await Promise.all([state.session && state.feed.readOn(), state.merged?.readOn()])).includes(true);
    state.changed();
    if (!hasMore) await sleep(TIMELINE_MS);
  }
}

/** An answer that is asked for again whenever its question, or the session's registries, have changed.
 * @template {keyof Answers} M */
export class Listing {
  /** @type {Answers[M] | undefined} */
  answer;
  /** @type {import("./server.js").Refusal | undefined} */
  error;
  /** Rises with each answer or error. */
  version = 0;
  #method;
  #asked = "";
  #isAsking = false;

  /** @param {M} method */
  constructor(method) {
    this.#method = method;
  }

  /** @param {Session} session @param {object} params */
  follow(session, params) {
    const question = JSON.stringify([session.registries, session.state, params]);
    if (this.#isAsking || question === this.#asked || state.daemonProblem || state.server !== "open") return;
    this.#asked = question;
    this.#isAsking = true;
    ask(this.#method, { selector: session.sessionId, ...params })
      .then(
        (answer) => ([this.answer, this.error] = [answer, undefined]),
        (error) => (this.error = refusal(error)),
      )
      .finally(() => {
        this.#isAsking = false;
        this.version++;
        state.changed();
      });
  }
}
