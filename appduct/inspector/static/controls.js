// The control in which one value of a form is typed or chosen.

import { h, setText } from "./dom.js";
import { asString, compact, pretty, problemWith } from "./json.js";
import { printable } from "./text.js";

/**
 * @typedef {object} Control
 * @property {HTMLElement} element
 * @property {HTMLElement} [beside]
 * @property {() => string | undefined} text Its JSON, or nothing while it is empty.
 * @property {(json: string | undefined) => boolean} set False when it cannot hold that value.
 * @property {(text: string) => void} hint Sets what it says while it is empty.
 * @property {() => string} [problem]
 */

const TYPING = { class: "mono", spellcheck: "false", autocomplete: "off" };

let lastId = 0;

/** @param {string} json */
export const shown = (json) => printable(asString(json) || json);

/** @param {string[]} given @param {boolean} isNullable @returns {Control} */
export function choice(given, isNullable) {
  const choices = isNullable && !given.includes("null") ? [...given, "null"] : given;
  const unset = h("option");
  const element = h("select", {}, unset, ...choices.map((each) => h("option", {}, shown(each))));
  return {
    element,
    text: () => choices[element.selectedIndex - 1],
    set(json) {
      element.selectedIndex = choices.map(compact).indexOf(json ?? "") + 1;
      return json === undefined || element.selectedIndex > 0;
    },
    hint: (text) => setText(unset, text || "Not set"),
  };
}

/** @param {string} type Its types but for null, sorted, with spaces between. @param {boolean} isNullable
 * @returns {Control} */
export function typed(type, isNullable) {
  const isText = /^(integer |number )?string$/.test(type);
  if (!isText && type !== "integer" && type !== "number") return anyJson(type === "array" ? "[ ]" : "");
  const control = isText ? textual(type) : numeric();
  return isNullable ? orNull(control) : control;
}

/** @param {string} type @returns {Control} */
function textual(type) {
  // An input would drop line breaks.
  const element = h("textarea", { ...TYPING, class: "mono line", rows: 1, title: "Shift-Enter starts a new line" });
  const text = () => {
    const { value } = element;
    // Where either will do, as for a decimal, `1.10` and `007` go as strings: a number would be read as another text.
    const isNumber =
      type === "number string"
        ? Number.isFinite(Number(value)) && String(Number(value)) === value
        : type === "integer string" && /^(0|-?[1-9]\d*)$/.test(value);
    return isNumber ? value : value ? JSON.stringify(value) : undefined;
  };
  return {
    element,
    text,
    set(json) {
      const string = asString(json);
      element.value = string ?? json ?? "";
      return text() === (string === undefined ? json : JSON.stringify(string));
    },
    hint: (text) => (element.placeholder = text),
  };
}

/** @returns {Control} */
function numeric() {
  // Not `type="number"`, which would round.
  const element = h("input", { ...TYPING, inputmode: "decimal" });
  const text = () => element.value.trim() || undefined;
  const problem = () => (problemWith(text() ?? "0") || !/^-?\d/.test(text() ?? "0") ? "is not a number" : "");
  return {
    element,
    text,
    set(json = "") {
      element.value = json;
      return !problem();
    },
    hint: (text) => (element.placeholder = text),
    problem,
  };
}

/** @param {string} example @returns {Control} */
function anyJson(example) {
  const element = h("textarea", { ...TYPING, rows: 2 });
  const text = () => element.value.trim() || undefined;
  return {
    element,
    text,
    set(json = "") {
      element.value = pretty(json);
      return true;
    },
    hint: (text) => (element.placeholder = text || example),
    problem() {
      const problem = problemWith(text() ?? "0");
      return problem && `is not JSON: ${problem}`;
    },
  };
}

/** Typing `null` would not do, since that is a text too.
 * @param {Control} control @returns {Control} */
function orNull(control) {
  /** @type {HTMLInputElement} */
  const box = h("input", { type: "checkbox", oninput: () => control.element.toggleAttribute("disabled", box.checked) });
  return {
    ...control,
    beside: h("label", { class: "tick" }, box, "null"),
    text: () => (box.checked ? "null" : control.text()),
    set(json) {
      control.element.toggleAttribute("disabled", (box.checked = json === "null"));
      return control.set(box.checked ? undefined : json);
    },
    problem: () => (box.checked ? "" : (control.problem?.() ?? "")),
  };
}

/** @param {string} name @param {Child[]} title @param {string} description @param {boolean} isRequired
 * @param {Control} control @returns {Omit<import("./fields.js").Field, "showDefault">} */
export function labelled(name, title, description, isRequired, { element: input, text, set, problem, beside }) {
  const id = (input.id = `field-${++lastId}`);
  const fault = h("p", { class: "fault", id: `${id}-fault` });
  input.setAttribute("aria-describedby", `${id}-fault ${id}-help`);
  input.ariaRequired = String(isRequired);
  /** @param {string} said */
  const mark = (said) => {
    setText(fault, said);
    input.ariaInvalid = String(Boolean(said));
  };
  for (const each of [input, beside]) each?.addEventListener("input", () => mark(""));
  return {
    element: h(
      "div",
      { class: "field" },
      h("label", { for: id }, ...title),
      beside ? h("div", { class: "actions" }, input, beside) : input,
      h("p", { class: "help", id: `${id}-help` }, description),
      fault,
    ),
    text,
    set,
    check(isNeeded) {
      const found = isNeeded && text() === undefined ? "is required" : problem?.();
      const said = found ? `${printable(name)} ${found}.` : "";
      mark(said);
      if (said) input.focus();
      return said;
    },
  };
}
