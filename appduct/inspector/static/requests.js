// A request: as a log has it, and as the SDK's `requests` tool gives it, with its headers and bodies.

import { badge, codeBlock, facts, h, jsonBlock, part } from "./dom.js";
import { asString, items, members, problemWith } from "./json.js";
import { counted, duration, printable, printableLines } from "./text.js";

/** @param {string} what @param {string} text */
const bodyBlock = (what, text) => (problemWith(text) ? codeBlock(what, printableLines(text)) : jsonBlock(what, text));

/** @param {LoggedRequest} request */
export const requestParts = ({ method, url, status, ms, bytes, body }) => [
  part(
    "Request",
    facts({
      Method: printable(method),
      URL: h("span", { class: "mono" }, printable(url)),
      Status: status === undefined ? badge("bad", "no response") : badge(status < 400 ? "good" : "bad", `${status}`),
      Took: duration(ms),
      Size: bytes !== undefined && counted(bytes, "byte"),
    }),
  ),
  body && part("The start of the response", bodyBlock("the response", body)),
];

/** @param {"request" | "response"} side @param {string} [json] @returns {Child[]} */
function message(side, json) {
  const known = members(json);
  const [body, note] = [known.get("body"), asString(known.get("note"))];
  const headers = [...members(known.get("headers"))].map(([name, value]) =>
    printable(`${name}: ${asString(value) ?? value}`),
  );
  const shown = [
    headers.length > 0 && codeBlock(`the ${side}'s headers`, headers.join("\n")),
    body && bodyBlock(`the ${side}'s body`, asString(body) ?? body),
    note && h("p", { class: "muted" }, printable(note)),
  ];
  return shown.some(Boolean) ? [h("small", {}, side === "request" ? "Sent" : "Received"), ...shown] : [];
}

/** None, for any other call.
 * @param {{name: string, result?: string}} call @returns {Child[]} */
export function exchangeParts({ name, result }) {
  return (name === "requests" ? items(members(result).get("requests")) : []).map(members).map((exchange) => {
    const line = asString(exchange.get("line"));
    const sides = [...message("request", exchange.get("request")), ...message("response", exchange.get("response"))];
    return line && part(printable(line), ...sides);
  });
}
