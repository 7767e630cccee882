// CLI commands to copy. Whatever an app has named or sent stays one word in sh, bash, zsh and fish,
// and in PowerShell when the inspector runs on Windows.

import { compact } from "./json.js";
import { state } from "./state.js";
import { printable } from "./text.js";

const SH = {
  /** fish reads a backslash inside single quotes as an escape, so both it and a quote go outside them.
   * @param {string} word */
  quote(word) {
    if (/^[\w./:@-]+$/.test(word)) return word;
    return word.replace(/['\\]|[^'\\]+/g, (part) => ("'\\".includes(part) ? `\\${part}` : `'${part}'`)) || "''";
  },
  /** @param {string} socket */
  setSocket: (socket) => `APPDUCT_SOCKET=${SH.quote(socket)}`,
  /** What cannot be passed in an argument, besides a control character. */
  unpassable: "",
};

const POWERSHELL = {
  /** It takes curly quotes for straight ones, and splits a bare word that starts with a dash at a dot.
   * @param {string} word */
  quote: (word) => (/^\w[\w./:-]*$/.test(word) ? word : `'${word.replace(/['‘’‚‛]/g, "$&$&")}'`),
  /** @param {string} socket */
  setSocket: (socket) => `$env:APPDUCT_SOCKET = ${POWERSHELL.quote(socket)};`,
  // Before version 7.3 it does not escape these for a program, so one word could become several.
  unpassable: '"\\',
};

const shell = () => (state.overview?.shell === "powershell" ? POWERSHELL : SH);

/** @param {string} verb @param {string[]} names @param {Record<string, string | number>} [options]
 * @param {string} [piped] Text for its stdin, in PowerShell. */
export function command(verb, names = [], options = {}, piped = "") {
  const { socket, stateDir } = state.overview ?? {};
  const { quote, setSocket } = shell();
  const flags = Object.entries(stateDir && !socket ? { ...options, "state-dir": stateDir } : options)
    .filter(([, value]) => value !== "")
    .map(([flag, value]) =>
      /^-./.test(String(value)) ? quote(`--${flag}=${value}`) : `--${flag} ${quote(String(value))}`,
    );
  const words = names.map(quote);
  const rest = names.some((name) => name.startsWith("-")) ? [...flags, "--", ...words] : [...words, ...flags];
  const before = [...(socket ? [setSocket(socket)] : []), ...(piped ? [quote(piped), "|"] : [])];
  return [...before, "appduct", verb, ...rest].join(" ");
}

/** A terminal acts on a pasted control character, quoted or not, so `*` stands in for one.
 * @param {string} name */
const pattern = (name) =>
  Array.from(name, (each) => (printable(each) === each && !shell().unpassable.includes(each) ? each : "*")).join("");

/** Windows PowerShell writes only ASCII to a program's stdin. @param {string} json */
const asAscii = (json) => json.replace(/[^ -~]/g, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** @param {string} alias @param {string} name @param {string} args @param {string} waitFor */
export function callCommand(alias, name, args, waitFor) {
  const input = compact(args) === "{}" ? "" : compact(args);
  const piped = shell() === POWERSHELL ? asAscii(input) : "";
  const options = { input: piped ? "-" : input, "wait-for": pattern(waitFor) };
  return command("tools call", [alias, printable(name)], options, piped);
}

/** @param {string} alias @param {string} name */
export const waitCommand = (alias, name) => command("events wait", [alias], { name: pattern(name) });

/** @param {string} alias @param {EventRow} event */
export const eventCommand = (alias, { seq }) => command("events since", [alias, String(seq - 1)], { limit: 1 });

/** Reads the log after the cursor, or else the session's first.
 * @param {string} selector @param {string} [cursor] */
export const logCommand = (selector, cursor = "") =>
  command("timeline", cursor ? [] : [selector], { kind: "log", limit: 1, since: cursor });
