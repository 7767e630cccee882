// CLI commands to copy. Whatever an app has named or sent stays one word in sh, bash, zsh and fish.

import { compact } from "./json.js";
import { state } from "./state.js";
import { printable } from "./text.js";

/** fish reads a backslash inside single quotes as an escape, so both it and a quote go outside them.
 * @param {string} word */
function quote(word) {
  if (/^[\w./:@-]+$/.test(word)) return word;
  return word.replace(/['\\]|[^'\\]+/g, (part) => ("'\\".includes(part) ? `\\${part}` : `'${part}'`)) || "''";
}

/** @param {string} verb @param {string[]} names @param {Record<string, string | number>} [options] */
export function command(verb, names = [], options = {}) {
  const { socket, stateDir } = state.overview ?? {};
  const flags = Object.entries(stateDir && !socket ? { ...options, "state-dir": stateDir } : options)
    .filter(([, value]) => value !== "")
    .map(([flag, value]) => `--${flag}${String(value).startsWith("-") ? "=" : " "}${quote(String(value))}`);
  const words = names.map(quote);
  const rest = names.some((name) => name.startsWith("-")) ? [...flags, "--", ...words] : [...words, ...flags];
  return [...(socket ? [`APPDUCT_SOCKET=${quote(socket)}`] : []), "appduct", verb, ...rest].join(" ");
}

/** A terminal acts on a pasted control character, quoted or not, so `*` stands in for one.
 * @param {string} name */
const pattern = (name) => Array.from(name, (each) => (printable(each) === each ? each : "*")).join("");

/** @param {string} alias @param {string} name @param {string} args @param {string} waitFor */
export function callCommand(alias, name, args, waitFor) {
  const input = compact(args);
  return command("tools call", [alias, printable(name)], {
    input: input === "{}" ? "" : input,
    "wait-for": pattern(waitFor),
  });
}

/** @param {string} alias @param {string} name */
export const waitCommand = (alias, name) => command("events wait", [alias], { name: pattern(name) });

/** @param {string} alias @param {EventRow} event */
export const eventCommand = (alias, { seq }) => command("events since", [alias, String(seq - 1)], { limit: 1 });

/** Reads the log after the cursor, or else the session's first.
 * @param {string} selector @param {string} [cursor] */
export const logCommand = (selector, cursor = "") =>
  command("timeline", cursor ? [] : [selector], { kind: "log", limit: 1, since: cursor });
