// A call of the SDK's `act`: its steps, and what they changed on the screen.

import { badge, codeBlock, facts, h, part } from "./dom.js";
import { asString, compact, items, members } from "./json.js";
import { printable } from "./text.js";

const VERBS = ["click", "fill", "select", "press", "hover", "scroll", "goto", "wait", "gone"];
/** @type {Record<string, string>} */
const MARKS = { "+": "good", "-": "bad", "~": "warn" };

/** @param {string} [json] */
const words = (json = "") => printable(asString(json) ?? compact(json));

/** None, for any other call: an app may have an `act` of its own.
 * @param {{name: string, args?: string}} call */
export function stepsOf({ name, args }) {
  const given = name === "act" ? items(members(args).get("steps")).map(members) : [];
  const steps = given.map((step) => {
    const verb = VERBS.find((each) => step.has(each)) ?? "";
    const options = [...step].filter(([key]) => key !== verb).map(([key, json]) => `${key} ${compact(json)}`);
    return { verb, target: words(step.get(verb)), options: printable(options.join(", ")) };
  });
  return steps.every(({ verb }) => verb) ? steps : [];
}

/** @param {string} [result] */
const changesIn = (result) => items(members(result).get("changed")).map(words);

/** @param {string} line */
const toneOf = (line) => MARKS[/^ *([+~-]) /.exec(line)?.[1] ?? ""];

/** What is inside an added or a removed node has no mark of its own.
 * @param {string[]} changes */
function colouredChanges(changes) {
  let outer = { depth: Infinity, tone: "" };
  return changes.map((line) => {
    const depth = line.search(/\S/);
    const tone = toneOf(line) ?? (depth > outer.depth ? outer.tone : "");
    if (depth <= outer.depth) outer = { depth: ["good", "bad"].includes(tone) ? depth : Infinity, tone };
    return h("span", { class: `change ${tone}` }, `${line}\n`);
  });
}

/** What it changed, on one line.
 * @param {string} result */
export const changesInBrief = (result) =>
  changesIn(result)
    .filter(toneOf)
    .map((line) => line.trim())
    .join("  ") || words(members(result).get("loading"));

/** @param {{name: string, args?: string, result?: string, error?: {message: string}}} call @returns {Child[]} */
export function actParts({ name, args, result, error }) {
  const steps = stepsOf({ name, args });
  if (!steps.length) return [];
  const answer = members(result);
  const notes = items(answer.get("notes")).map(words);
  const failed = Number(/^Step (\d+) \(/.exec(error?.message ?? "")?.[1]);
  const ran = failed || Number(/^A new page is loading\..* Only (\d+) of/.exec(notes.at(-1) ?? "")?.[1] ?? Infinity);
  const listed = steps.map(({ verb, target, options }, index) =>
    h(
      "li",
      {},
      h("strong", {}, verb),
      ` ${target} `,
      options && h("span", { class: "muted" }, `${options} `),
      index + 1 === failed ? badge("bad", "failed") : index >= ran && badge("", "not run"),
    ),
  );
  const [Address, Loading, Title, Focus] = ["url", "loading", "title", "focused"].map((key) => words(answer.get(key)));
  const changes = changesIn(result);
  const lines = colouredChanges(changes);
  return [
    part("Steps", h("ol", { class: "steps mono", "aria-label": "Steps" }, ...listed)),
    result &&
      part(
        "What changed",
        facts({ Address, Loading, Title, Focus }),
        ...notes.map((note) => h("p", { class: "prose" }, note)),
        changes.length
          ? codeBlock("the changes", changes.join("\n"), lines)
          : answer.has("changed") && h("p", { class: "muted" }, "Nothing on the screen."),
      ),
  ];
}
