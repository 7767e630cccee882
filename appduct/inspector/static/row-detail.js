// All that is known of one row of the timeline.

import { callOutcome, digestPart, watchCall } from "./call-outcome.js";
import { callCommand, rowCommand } from "./commands.js";
import { button, codeBlock, draw, fill, h, icon, jsonBlock, loading, notice, part } from "./dom.js";
import { whole } from "./feed.js";
import { CALLERS, outcomeBadge, titleOf } from "./row-list.js";
import { refusal } from "./server.js";
import { state } from "./state.js";
import { counted, duration, printable, printableLines, timeOfDay } from "./text.js";
import { showTool } from "./tools.js";

/** @param {Record<string, Child>} entries */
const facts = (entries) =>
  h(
    "dl",
    {},
    ...Object.entries(entries).flatMap(([name, fact]) => (fact ? [h("dt", {}, name), h("dd", {}, fact)] : [])),
  );

/** @param {string} text */
const commandPart = (text) => part("Command", codeBlock("the command", text));

/** @param {Row} row @param {() => void} close @returns {Child[]} */
export function rowDetail(row, close) {
  const when = { Time: timeOfDay(row.ts), Run: String(row.run) };
  const heading = h(
    "div",
    { class: "heading" },
    h("h2", { class: "mono" }, printable(titleOf(row))),
    button({ class: "icon", "aria-label": "Close the details", "data-key": "close" }, close, icon("close")),
  );
  switch (row.kind) {
    case "event":
      return [heading, facts({ ...when, Seq: String(row.seq) }), uncut(row, eventParts), readPart(row)];
    case "log":
      return [heading, facts({ ...when, Seq: String(row.seq), Level: row.level }), ...logParts(row), readPart(row)];
    case "call": {
      const known = facts({
        ...when,
        Caller: CALLERS[row.caller],
        Outcome: outcomeBadge(row),
        Error: row.error && printable(row.error.type),
        Took: row.outcome && duration(row.durationMs),
        "Then waited for": row.waitFor && printable(row.waitFor),
      });
      return [heading, known, row.caller === "inspector" && row.tag ? ownCall(row, row.tag) : uncut(row, callParts)];
    }
    case "relaunch":
      return [heading, facts(when)];
    case "gap":
      return [heading, facts(when), h("p", {}, row.message)];
  }
}

/** The commands read only the current session, and not the history that it took on.
 * @param {EventRow | LogRow} row */
const readPart = (row) => row.sessionId === state.session?.sessionId && commandPart(rowCommand(alias(), row));

const alias = () => state.session?.alias ?? "";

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

/** @param {string} title @param {string} [json] @param {string} [start] @param {number} [bytes] */
function valuePart(title, json, start, bytes = 0) {
  const what = `the ${title.toLowerCase()}`;
  if (start === undefined) return json && part(title, jsonBlock(what, json));
  return part(`${title}: the start of ${counted(bytes, "byte")}`, jsonBlock(`the start of ${what}`, start));
}

/** @param {EventRow} event */
const eventParts = ({ payload, payloadPreview, payloadBytes, payloadError }) => [
  payloadError
    ? notice("bad", payloadError)
    : valuePart("Payload", payload, payloadPreview, payloadBytes) || h("p", { class: "muted" }, "It has no payload."),
];

/** @param {LogRow} log */
const logParts = ({ message, count, stack, request }) => [
  part(count ? `Message, ${count} times` : "Message", codeBlock("the message", printableLines(message))),
  request && part("Request", jsonBlock("the request", JSON.stringify(request))),
  stack && part("Stack", codeBlock("the stack", stack.map(printable).join("\n"))),
];

/** @param {CallRow} call @returns {Child[]} */
const callParts = ({ name, args, waitFor = "", error, ...call }) => [
  call.isLost && notice("warn", "The daemon lost this call before it ended. The tool may have run."),
  error && notice(call.outcome === "cancelled" ? "warn" : "bad", error.message),
  valuePart("Args", args, call.argsPreview, call.argsBytes),
  valuePart("Result", call.result, call.resultPreview, call.resultBytes),
  error && valuePart("Details", error.details, error.detailsPreview, error.detailsBytes),
  digestPart(call.problems),
  args?.includes("[redacted]") && notice("warn", "Before you call again, put back what is `[redacted]` in the args."),
  ...(args ? repeatParts({ session: state.session?.sessionId ?? "", name, args, waitFor }) : []),
];

/** @param {import("./tool-view.js").Draft} call */
const repeatParts = (call) => [
  commandPart(callCommand(alias(), call.name, call.args, call.waitFor)),
  button({ "data-key": "again" }, () => showTool(call.name, call), "Edit and call again"),
];

/** While the server has a call of its own, it has it unredacted, and with the event that it waited for.
 * @param {CallRow} row @param {string} tag */
function ownCall(row, tag) {
  const element = h("div", { class: "stack" }, loading("the call"));
  watchCall(tag, (call) => {
    draw(element, call, () => [
      part("Args", jsonBlock("the args", call.args)),
      ...callOutcome(call),
      ...repeatParts(call),
    ]);
    return element.isConnected;
  }).catch(() => fill(element, uncut(row, callParts)));
  return element;
}
