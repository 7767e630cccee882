// What one element is: its role, name, value and states.
import { getAriaChecked, getAriaDisabled, getAriaRole, getElementAccessibleName } from "ivya/utils";
import { abridge } from "../../core/text";
import { squeeze, type OutlineNode } from "../outline";
import { focusedElement, is, isEditor, isField, styleOf } from "./dom";
import type { Passwords } from "./passwords";

export type PageNode = OutlineNode<Element>;

const words = (text: string) => new Set(text.split(" "));

/** Roles that say nothing which an agent could use. */
const PLAIN = words(
  "generic none presentation document paragraph blockquote caption code definition deletion emphasis insertion mark " +
    "rowgroup separator strong subscript superscript term time",
);
/** Their names would only repeat what is inside them. */
const NAMED_BY_CHILDREN = words("row cell gridcell columnheader rowheader");
const CHECKABLE = words("checkbox radio switch menuitemcheckbox menuitemradio");
export const CONTROLS = words(
  "button link textbox searchbox combobox spinbutton slider option tab menuitem treeitem " + [...CHECKABLE].join(" "),
);
const MAX_OPTIONS = 12;

/** Undefined for an element that only holds others. */
export function roleOf(element: Element, style: CSSStyleDeclaration): string | undefined {
  if (is(element, "iframe") || is(element, "canvas") || is(element, "video")) return element.localName;
  const role = getAriaRole(element);
  if (role && !PLAIN.has(role)) return role;
  if (is(element, "summary")) return "button";
  if (isField(element) || (isEditor(element) && !(element.parentElement && isEditor(element.parentElement)))) {
    return "textbox";
  }
  return isClickable(element, style) ? "clickable" : undefined;
}

/** No API lists an element's listeners. React sets `onclick` wherever it has one, and authors set the cursor. */
function isClickable(element: Element, style: CSSStyleDeclaration): boolean {
  const { parentElement, onclick } = element as HTMLElement;
  if (!parentElement || is(element, "body") || is(element, "label")) return false;
  if (style.cursor === "pointer") return styleOf(parentElement).cursor !== "pointer";
  return Boolean(onclick) && !Object.keys(element).some((key) => key.startsWith("__reactContainer"));
}

/** A spinner seldom has a role or any text. */
export function isSpinner(element: Element, style: CSSStyleDeclaration): boolean {
  if (!style.animationIterationCount.includes("infinite") || style.opacity === "0") return false;
  if (element.textContent?.trim() || element.getAttribute("alt")) return false;
  const frames = element.getAnimations().map(({ effect }) => (effect as KeyframeEffect).getKeyframes());
  return /rotate|spin|load|skeleton/i.test(
    JSON.stringify([frames, style.animationName, element.getAttribute("class")]),
  );
}

export function describe(element: Element, role: string, passwords: Passwords): PageNode {
  const name = passwords.hideEmbedded(nameOf(element, role), element);
  const isSecret = passwords.isSecret(element, name);
  const value = valueOf(element, role, name);
  return { role, name, value, states: statesOf(element, role), isSecret, children: [], handle: element };
}

function nameOf(element: Element, role: string): string {
  const attribute = (name: string) => element.getAttribute(name) ?? "";
  if (NAMED_BY_CHILDREN.has(role)) return squeeze(attribute("aria-label"));
  // A control that is out of sight is shown for its label's sake.
  const name = getElementAccessibleName(element, is(element, "input") && styleOf(element).display === "none");
  const isInput = isField(element) || is(element, "select");
  const fallback = attribute("aria-label") || attribute("placeholder") || (isInput ? attribute("name") : "");
  return squeeze(name || fallback || (is(element, "summary") ? (element.textContent ?? "") : ""));
}

function valueOf(element: Element, role: string, name: string): string | undefined {
  if (isField(element)) return element.value.replace(/\n/g, "⏎");
  if (is(element, "select")) return Array.from(element.selectedOptions, ({ label }) => squeeze(label)).join(", ");
  if (is(element, "input") && element.type === "file") return Array.from(element.files ?? [], (f) => f.name).join(", ");
  if (is(element, "progress") || is(element, "meter")) return element.getAttribute("value") ?? undefined;
  const text = role === "textbox" || role === "combobox" ? squeeze((element as HTMLElement).innerText ?? "") : "";
  if (text && text !== name) return text;
  return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? undefined;
}

function statesOf(element: Element, role: string): string[] {
  const aria = (name: string) => ![null, "", "false"].includes(element.getAttribute(`aria-${name}`));
  const checked = CHECKABLE.has(role) && getAriaChecked(element);
  const details = is(element, "summary") && is(element.parentElement, "details") ? element.parentElement : undefined;
  const expanded = details ? String(details.open) : element.getAttribute("aria-expanded");
  const states = [
    checked && (checked === "mixed" ? "mixed" : "checked"),
    expanded === "true" && "expanded",
    expanded === "false" && role !== "combobox" && "collapsed",
    ...["selected", "pressed", "current", "busy", "invalid"].filter(aria),
    aria("sort") && element.getAttribute("aria-sort") !== "none" && element.getAttribute("aria-sort"),
    CONTROLS.has(role) && isDisabled(element) && "disabled",
    isField(element) && element.readOnly && "readonly",
    (role === "row" || role === "listitem" || role.endsWith("cell") || role === "columnheader" || role === "img") &&
      isClickable(element, styleOf(element)) &&
      "clickable",
    is(element, "select") && `options: ${listOptions(element)}`,
    is(element, "iframe") && !element.contentDocument && "of another origin",
    element === focusedElement() && "focused",
  ];
  return states.filter((state): state is string => Boolean(state));
}

export const isDisabled = (element: Element): boolean => element.matches(":disabled") || getAriaDisabled(element);

export function listOptions({ options }: HTMLSelectElement): string {
  const labels = Array.from(options, ({ label }) => abridge(squeeze(label), 30));
  const more = labels.length - MAX_OPTIONS;
  return [...labels.slice(0, MAX_OPTIONS), ...(more > 0 ? [`${more} more`] : [])].join(" | ");
}
