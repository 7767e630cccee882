// What the page needs to know of one entry of the timeline, whatever its kind.

/** A relaunch or a gap, which is about the timeline itself.
 * @param {Entry} entry */
export const isMark = (entry) => entry.kind === "relaunch" || entry.kind === "gap";

/** The same in every read. A mark has none.
 * @param {Entry} entry */
export const keyOf = (entry) => (isMark(entry) ? "" : `${entry.sessionId} ${entry.kind} ${entry.seq}`);

/** Nothing, unless it is a problem.
 * @param {Entry} entry @returns {"failure" | "warning" | ""} */
export function severityOf(entry) {
  switch (entry.kind) {
    case "call":
      if (entry.outcome === "error" || entry.outcome === "denied") return "failure";
      return entry.outcome === "cancelled" || entry.problems ? "warning" : "";
    case "log":
      return entry.level === "error" ? "failure" : entry.level === "warn" ? "warning" : "";
    default:
      return entry.kind === "event" && entry.payloadError ? "failure" : "";
  }
}

/** All that an app or a caller wrote in it.
 * @param {Entry} entry @returns {(string | undefined)[]} */
export function textsOf(entry) {
  switch (entry.kind) {
    case "call": {
      const { name, args, argsPreview, result, resultPreview, error, problems } = entry;
      const failure = error ? [error.type, error.message, error.details ?? error.detailsPreview] : [];
      return [name, args ?? argsPreview, result ?? resultPreview, ...failure, ...(problems?.lines ?? [])];
    }
    case "event":
      return [entry.name, entry.payload ?? entry.payloadPreview ?? entry.payloadError];
    case "log":
      return [entry.name, entry.message, entry.request?.url, entry.request?.body, ...(entry.stack ?? [])];
    default:
      return [];
  }
}

/** Whether an entry holds the text, in any case, as it is or as JSON spells it.
 * @param {string} text @returns {(entry: Entry) => boolean} */
export function holding(text) {
  const spellings = [text, JSON.stringify(text).slice(1, -1)];
  const wanted = new RegExp(spellings.map((each) => each.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|"), "iu");
  return (entry) => textsOf(entry).some((each) => each && wanted.test(each));
}
