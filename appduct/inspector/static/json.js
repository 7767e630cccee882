// JSON as text. `JSON.parse` would round long numbers and reorder keys, so values are only ever cut and joined.

import { printable } from "./text.js";

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}[\],:]|[^\s{}[\],:"]+/g;
// Deeper levels stay on one line, or the indents of a deeply nested value would be quadratic.
const DEEPEST_INDENT = 32;
const LONGEST_INLINE = 36;

/** @param {string} text @returns {string[]} */
export const tokens = (text) => text.match(TOKEN) ?? [];
/** @param {string} token */
const opens = (token) => token === "{" || token === "[";
/** @param {string} token */
const closes = (token) => token === "}" || token === "]";

/** @param {string} text */
export const compact = (text) => printable(tokens(text).join(""));

/** Whether the object or list that opens there has no other inside it, and fits on a line.
 * @param {string[]} all @param {number} start */
function isShortLeaf(all, start) {
  for (let index = start + 1, length = 0; length <= LONGEST_INLINE && all[index]; length += all[index++].length) {
    if (opens(all[index]) || closes(all[index])) return closes(all[index]);
  }
  return false;
}

/** The tokens, and the spaces that lay them out.
 * @param {string} text */
export function laidOut(text) {
  /** @type {string[]} */
  const pieces = [];
  let depth = 0;
  let before = "";
  let isInline = false;
  const all = tokens(text);
  for (const [index, token] of all.entries()) {
    const isShallow = depth <= DEEPEST_INDENT && !isInline;
    if (closes(token)) depth = Math.max(0, depth - 1);
    const beginsLine = closes(token) ? !opens(before) : opens(before) || before === ",";
    if (beginsLine && isShallow) pieces.push("\n" + "  ".repeat(depth));
    else if (before === ":" || before === ",") pieces.push(" ");
    if (opens(token)) depth++;
    if (opens(token) || closes(token)) isInline = depth > 1 && opens(token) && isShortLeaf(all, index);
    pieces.push(printable(token));
    before = token;
  }
  return pieces;
}

/** @param {string} text */
export const pretty = (text) => laidOut(text).join("");

/** What is between the outer brackets, cut at its own commas and colons.
 * @param {string} text */
function parts(text) {
  const found = [""];
  let depth = 0;
  for (const token of tokens(text).slice(1, -1)) {
    depth += Number(opens(token)) - Number(closes(token));
    if (depth === 0 && (token === "," || token === ":")) found.push("");
    else found[found.length - 1] += token;
  }
  return found[0] ? found : [];
}

/** An array's items. Any other value has none.
 * @param {string} [text] */
export const items = (text = "") => (text.startsWith("[") ? parts(text) : []);

/** An object's members. Any other value has none.
 * @param {string} [text] @returns {Map<string, string>} */
export function members(text = "") {
  const found = text.startsWith("{") ? parts(text) : [];
  return new Map(found.flatMap((key, index) => (index % 2 ? [] : [[JSON.parse(key), found[index + 1]]])));
}

/** @param {[string, string][]} entries */
export const object = (entries) => `{${entries.map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(",")}}`;

/** @param {string} [text] @returns {string | undefined} */
export const asString = (text = "") => (text.startsWith('"') ? JSON.parse(text) : undefined);

/** Why the text is not JSON, or nothing.
 * @param {string} text */
export function problemWith(text) {
  try {
    JSON.parse(text);
    return "";
  } catch (error) {
    return /** @type {SyntaxError} */ (error).message;
  }
}
