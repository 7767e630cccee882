// All that is known of one row of the timeline.

import { actParts } from "./act.js";
import { button, codeBlock, facts, h, icon, jsonBlock, notice, part } from "./dom.js";
import { exchangeParts, requestParts } from "./requests.js";
import { CALLERS, outcomeBadge, titleOf } from "./row-list.js";
import { counted, duration, printable, printableLines, timeOfDay } from "./text.js";

/** @param {Row} row @param {() => void} close */
export const rowHeading = (row, close) => [
  h(
    "div",
    { class: "heading" },
    h("h2", { class: "mono" }, printable(titleOf(row))),
    button({ class: "icon", "aria-label": "Close the details", "data-key": "close" }, close, icon("close")),
  ),
  facts({ Session: printable(row.alias), Time: timeOfDay(row.ts), Run: String(row.run), ...factsOf(row) }),
];

/** @param {Row} row @returns {Record<string, Child>} */
function factsOf(row) {
  switch (row.kind) {
    case "event":
      return { Seq: String(row.seq) };
    case "log":
      return { Seq: String(row.seq), Level: row.level };
    case "call":
      return {
        Caller: CALLERS[row.caller],
        Outcome: outcomeBadge(row),
        Error: row.error && printable(row.error.type),
        Took: row.outcome && duration(row.durationMs),
        "Then waited for": row.waitFor && printable(row.waitFor),
      };
    default:
      return {};
  }
}

/** @param {Row} row @returns {Child[]} */
export function valueParts(row) {
  switch (row.kind) {
    case "event":
      return [row.payloadError ? notice("bad", row.payloadError) : payloadPart(row)];
    case "log":
      return logParts(row);
    case "call":
      return callParts(row);
    case "relaunch":
      return [];
    case "gap":
      return [h("p", {}, row.message)];
  }
}

/** @param {string} title @param {string} [json] @param {string} [start] @param {number} [bytes] */
function valuePart(title, json, start, bytes = 0) {
  const what = `the ${title.toLowerCase()}`;
  if (start === undefined) return json && part(title, jsonBlock(what, json));
  return part(`${title}: the start of ${counted(bytes, "byte")}`, jsonBlock(`the start of ${what}`, start));
}

/** @param {EventRow} event */
const payloadPart = ({ payload, payloadPreview, payloadBytes }) =>
  valuePart("Payload", payload, payloadPreview, payloadBytes) || h("p", { class: "muted" }, "It has no payload.");

/** @param {LogRow} log */
const logParts = ({ message, count, stack, request }) => [
  part(count ? `Message, ${count} times` : "Message", codeBlock("the message", printableLines(message))),
  ...(request ? requestParts(request) : []),
  stack && part("Stack", codeBlock("the stack", stack.map(printable).join("\n"))),
];

/** @param {CallRow} call @returns {Child[]} */
const callParts = ({ error, ...call }) => [
  call.isLost && notice("warn", "The daemon lost this call before it ended. The tool may have run."),
  error && notice(call.outcome === "cancelled" ? "warn" : "bad", error.message),
  ...actParts({ ...call, error }),
  ...exchangeParts(call),
  valuePart("Args", call.args, call.argsPreview, call.argsBytes),
  valuePart("Result", call.result, call.resultPreview, call.resultBytes),
  error && valuePart("Details", error.details, error.detailsPreview, error.detailsBytes),
  digestPart(call.problems),
];

/** @param {{lines: string[]}} [problems] */
export const digestPart = (problems) =>
  problems && part("The app logged", codeBlock("the problems", problems.lines.map(printable).join("\n")));

/** @param {LogRow[]} causes */
export function causesPart(causes) {
  const lines = causes.flatMap(({ message, stack = [] }) => [
    printableLines(message),
    ...stack.map((frame) => `  at ${printable(frame)}`),
  ]);
  const title = `While it served this, ${printable(causes.at(0)?.alias ?? "")} logged`;
  return causes.length > 0 && part(title, codeBlock("the server's problems", lines.join("\n")));
}
