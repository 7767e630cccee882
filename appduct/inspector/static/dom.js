// The parts that every panel is built from. Text only ever becomes a text node or an attribute's value.

import { imagesIn } from "./images.js";
import { laidOut, pretty } from "./json.js";
import { refusal } from "./server.js";
import { printable, printableLines } from "./text.js";

// A larger value is shown without colours, each of which costs an element.
const MOST_COLOURED_PIECES = 8000;
const TOAST_MS = 4000;

const ICONS = {
  close: "M4 4l8 8M12 4l-8 8",
  copy: "M5.5 5.5h8v8h-8zM10.5 5.5v-3h-8v8h3",
  down: "M8 3v10M4 9l4 4 4-4",
  moon: "M13.5 9.5a5.8 5.8 0 1 1-7-7 4.7 4.7 0 0 0 7 7z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M5 3l8 5-8 5z",
  qr: "M2.5 2.5h4v4h-4zM9.5 2.5h4v4h-4zM2.5 9.5h4v4h-4zM9.5 9.5h1.5v1.5M13.5 9.5v4h-4",
  sun: "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM8 1.5v1M8 13.5v1M1.5 8h1M13.5 8h1M3.4 3.4l.7.7M11.9 11.9l.7.7M3.4 12.6l.7-.7M11.9 4.1l.7-.7",
};

/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Attributes */

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export const h = (tag, attributes = {}, ...children) => dress(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export const svg = (tag, attributes, ...children) =>
  dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @template {Element} E @param {E} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/** Fills the element only when `inputs` have changed, and hands the focus on to the control with the same `data-key`.
 * @param {Element} element @param {unknown} inputs @param {() => Child[]} children */
export function draw(element, inputs, children) {
  const key = JSON.stringify(inputs) ?? "";
  if (drawn.get(element) === key) return;
  drawn.set(element, key);
  const focused = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  fill(element, ...children());
  if (focused)
    /** @type {HTMLElement | null} */ (element.querySelector(`[data-key="${CSS.escape(focused)}"]`))?.focus();
}

/** @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {keyof ICONS} name */
export const icon = (name) =>
  svg("svg", { class: "glyph", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/** A button whose action's failure is told.
 * @param {Attributes} attributes @param {() => unknown} action @param {Child[]} children */
export function button(attributes, action, ...children) {
  const onclick = async () => {
    try {
      await action();
    } catch (error) {
      toast(printable(refusal(error).message));
    }
  };
  return h("button", { type: "button", onclick, ...attributes }, ...children);
}

/** Has a button ignore the second half of a double click, wherever the first half landed.
 * @param {HTMLButtonElement} element */
export function onlyOnce(element) {
  /** @param {MouseEvent} event */
  const guard = (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  element.addEventListener("click", guard, { capture: true });
  return element;
}

/** @param {string} tone @param {string} text */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @param {string} tone @param {string} text @param {Child[]} more */
export const notice = (tone, text, ...more) =>
  h("div", { class: `notice ${tone}` }, h("p", {}, ...withCode(printableLines(text))), ...more);

/** Our messages put commands and keys between backticks.
 * @param {string} text */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));

/** @param {string} title @param {string} text @param {Child[]} more */
export const empty = (title, text, ...more) =>
  h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, ...withCode(printable(text))), ...more);

/** @param {string} what */
export const loading = (what) => h("p", { class: "empty loading", role: "status" }, `Loading ${what}…`);

let toastTimer = 0;

/** @param {string} text */
export function toast(text) {
  const place = byId("toast");
  fill(place, h("span", {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(place), TOAST_MS);
}

/** @param {string} what @param {() => string} text */
export function copyButton(what, text) {
  const label = `Copy ${what}`;
  const copy = async () => {
    await navigator.clipboard.writeText(text());
    toast(`Copied ${what}`);
  };
  return button({ class: "icon", "aria-label": label, title: label, "data-key": label }, copy, icon("copy"));
}

/** @param {string} what @param {string} text @param {Child[]} [shown] */
export const codeBlock = (what, text, shown = [text]) =>
  h(
    "div",
    { class: "code" },
    h("pre", { tabindex: 0, role: "group", "aria-label": what }, ...shown),
    copyButton(what, () => text),
  );

/** @param {string} what @param {string} json */
export function jsonBlock(what, json) {
  const { images, rest } = imagesIn(json);
  if (images.length === 0) return colouredBlock(what, json, json);
  const shown = images.map((src, index) => h("img", { class: "picture", src, alt: `Image ${index + 1} of ${what}` }));
  return h("div", { class: "stack" }, ...shown, colouredBlock(what, rest, json));
}

/** @param {string} what @param {string} json @param {string} copied */
function colouredBlock(what, json, copied) {
  const pieces = laidOut(json);
  if (pieces.length > MOST_COLOURED_PIECES) return codeBlock(what, pretty(copied), [pieces.join("")]);
  const coloured = pieces.map((piece, index) => {
    if (piece.startsWith('"')) return h("span", { class: pieces[index + 1] === ":" ? "key" : "string" }, piece);
    return /^[\w-]/.test(piece) ? h("span", { class: "literal" }, piece) : piece;
  });
  return codeBlock(what, pretty(copied), coloured);
}

/** @param {string} title @param {Child[]} children */
export const part = (title, ...children) => h("div", { class: "part" }, h("h3", {}, title), ...children);

/** Names and their values, less those that have none.
 * @param {Record<string, Child>} entries */
export function facts(entries) {
  const known = Object.entries(entries).flatMap(([name, fact]) => (fact ? [h("dt", {}, name), h("dd", {}, fact)] : []));
  return known.length > 0 && h("dl", {}, ...known);
}

/** A `details` whose content is made when it is first opened.
 * @param {Attributes} attributes @param {Child[]} summary @param {() => Child} content */
export function folded(attributes, summary, content) {
  const details = h("details", attributes, h("summary", {}, ...summary));
  const unfold = () => details.open && details.children.length === 1 && details.append(content() || "");
  details.addEventListener("toggle", unfold);
  unfold();
  return details;
}

/** @param {string} title @param {Child[]} children */
export function openDialog(title, ...children) {
  /** @type {HTMLDialogElement} */
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), ...children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the person agreed. The focus starts on the refusal.
 * @param {string} title @param {string} yes @param {string} no @param {Child[]} children @returns {Promise<boolean>} */
export function confirm(title, yes, no, ...children) {
  const answers = h(
    "div",
    { class: "actions" },
    button({ autofocus: true }, () => dialog.close(), no),
    onlyOnce(button({ class: "primary" }, () => dialog.close("yes"), yes)),
  );
  const dialog = openDialog(title, ...children, answers);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/** The field for a name pattern.
 * @param {() => void} oninput */
export const nameFilter = (oninput) =>
  h("input", {
    type: "search",
    class: "mono",
    "aria-label": "Filter by name",
    placeholder: "Filter by name: cart.*",
    spellcheck: "false",
    oninput,
  });
