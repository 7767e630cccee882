// Follows a failed request into the server that served it. No header marks a request, so it is known by its
// method, path, status and time. A report has no daemon to ask.

import { severityOf } from "./entries.js";

const SERVED = "request.served";
// The two times are from two clocks.
const MOST_APART_MS = 5000;

/** @param {string} url */
const pathOf = (url) => url.replace(/^([a-z][a-z\d+.-]*:)?\/\/[^/?#]*|#.*/gi, "").replace(/^\/?/, "/");

/** As when a proxy has taken `/api` off.
 * @param {string} longer @param {string} shorter */
const addsPrefix = (longer, shorter) => longer.endsWith(shorter) && shorter.split("?")[0] !== "/";

export class Causes {
  /** Each request that a server has served, with all that it logged meanwhile.
   * @type {{log: LogRow, path: string, logs: LogRow[]}[]} */
  #served = [];

  /** @param {Row[]} rows */
  constructor(rows) {
    const serving = /** @type {LogRow[]} */ (rows.filter((row) => row.kind === "log" && row.serving));
    for (const logs of Map.groupBy(serving, (log) => `${log.sessionId} ${log.run} ${log.serving}`).values()) {
      const log = logs.findLast((each) => each.name === SERVED);
      if (log?.request) this.#served.push({ log, path: pathOf(log.request.url), logs });
    }
  }

  /** The problems that a server logged while it served this row's request, if that failed. Errors come first.
   * @param {Row} row @returns {LogRow[]} */
  of(row) {
    if (row.kind !== "log" || !row.request || !severityOf(row)) return [];
    const served = row.name === SERVED ? this.#served.find(({ log }) => log === row) : this.#nearest(row, row.request);
    const problems = served?.logs.filter((log) => log !== served.log && severityOf(log)) ?? [];
    return problems.sort((one, other) => Number(other.level === "error") - Number(one.level === "error"));
  }

  /** @param {LogRow} row @param {LoggedRequest} sent */
  #nearest(row, sent) {
    const wanted = pathOf(sent.url);
    const apart = (/** @type {LogRow} */ log) => Math.abs(log.ts - row.ts);
    const alike = this.#served.filter(
      ({ log }) =>
        apart(log) <= MOST_APART_MS &&
        log.sessionId !== row.sessionId &&
        log.request?.method.toUpperCase() === sent.method.toUpperCase() &&
        // A browser hides the status of a response that CORS refuses.
        (sent.status === undefined || sent.status === log.request.status),
    );
    alike.sort((one, other) => apart(one.log) - apart(other.log));
    return (
      alike.find(({ path }) => path === wanted) ??
      alike.find(({ path }) => addsPrefix(path, wanted) || addsPrefix(wanted, path))
    );
  }
}
