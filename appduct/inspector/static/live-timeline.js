// The Timeline panel on a running daemon, which has the rest of a value that was cut, and can call again.

import { callOutcome, watchCall } from "./call-outcome.js";
import { callCommand, eventCommand, logCommand } from "./commands.js";
import { button, codeBlock, draw, fill, h, jsonBlock, loading, notice, part } from "./dom.js";
import { exportButtons } from "./exporting.js";
import { placeBefore, whole } from "./feed.js";
import { valueParts } from "./row-detail.js";
import { refusal } from "./server.js";
import { choose, recall, remember, state } from "./state.js";
import { everything, timelinePanel } from "./timeline.js";
import { showTool } from "./tools.js";

const filter = { ...everything(), ...recall("filter", {}) };

/** @param {Partial<Filter>} changes */
function setFilter(changes) {
  remember("filter", Object.assign(filter, changes));
  state.changed();
}

/** Opens the timeline on the events with this name.
 * @param {string} pattern */
export function showEvents(pattern) {
  setFilter({ ...everything(), pattern });
  location.hash = "timeline";
}

/** @param {import("./feed.js").Feed} feed */
export function liveTimeline(feed) {
  const isMerged = !feed.scope.selector;
  const alias = isMerged ? "all-sessions" : (state.session?.alias ?? "");
  return timelinePanel({
    feed,
    isMerged,
    filter,
    setFilter,
    partsOf: (row) => partsOf(row, feed),
    actions: (held) => exportButtons(feed.scope, alias, filter, held),
  });
}

/** @param {Row} row @param {import("./feed.js").Feed} feed @returns {Child[]} */
function partsOf(row, feed) {
  // A session's own timeline may begin with the history that it took on. Any other row may be another app's.
  const session = state.overview?.sessions.find((each) => each.sessionId === (feed.scope.selector ?? row.sessionId));
  switch (row.kind) {
    case "event":
      // That command reads only the current session, and not its history.
      return [
        uncut(row, valueParts),
        session?.sessionId === row.sessionId && commandPart(eventCommand(session.alias, row)),
      ];
    case "log":
      return [...valueParts(row), readingPart(row, session?.alias ?? row.sessionId)];
    case "call":
      return [row.caller === "inspector" && row.tag ? ownCall(row, row.tag, session) : anyCall(row, session)];
    default:
      return valueParts(row);
  }
}

/** @param {string} text */
const commandPart = (text) => part("Command", codeBlock("the command", text));

/** There is none for a log that the daemon has let go.
 * @param {LogRow} log @param {string} selector */
function readingPart(log, selector) {
  const element = h("div");
  placeBefore(log).then(
    (place) => fill(element, place && commandPart(logCommand(selector, place.cursor))),
    () => {},
  );
  return element;
}

/** Draws a row's values, first fetching any that were cut.
 * @template {CallRow | EventRow} R @param {R} row @param {(row: R) => Child[]} parts */
function uncut(row, parts) {
  const element = h("div", { class: "stack" });
  if (!row.truncated) return fill(element, ...parts(row));
  whole(row).then(
    (all) => fill(element, ...parts(all)),
    (error) => fill(element, notice("warn", refusal(error).message), ...parts(row)),
  );
  return fill(element, loading(`the ${row.kind}`));
}

/** @param {CallRow} row @param {Session} [session] */
const anyCall = (row, session) => uncut(row, (call) => [...valueParts(call), ...repeatParts(call, session)]);

/** While the server has a call of its own, it has it unredacted, and with the event that it waited for.
 * @param {CallRow} row @param {string} tag @param {Session} [session] */
function ownCall(row, tag, session) {
  const element = h("div", { class: "stack" }, loading("the call"));
  watchCall(tag, (call) => {
    draw(element, call, () => [
      part("Args", jsonBlock("the args", call.args)),
      ...callOutcome(call),
      ...repeatParts(call, session),
    ]);
    return element.isConnected;
  }).catch(() => fill(element, anyCall(row, session)));
  return element;
}

/** @param {{name: string, args?: string, waitFor?: string, tag?: string}} call @param {Session} [session]
 * @returns {Child[]} */
function repeatParts({ name, args, waitFor = "", tag }, session) {
  if (!args || !session) return [];
  const again = () => {
    choose(session);
    showTool(name, { session: session.sessionId, name, args, waitFor, tag });
  };
  return [
    args.includes("[redacted]") && notice("warn", "Before you call again, put back what is `[redacted]` in the args."),
    commandPart(callCommand(session.alias, name, args, waitFor)),
    button({ "data-key": "again" }, again, "Edit and call again"),
  ];
}
