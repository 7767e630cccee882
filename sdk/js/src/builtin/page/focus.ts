import type { Disposer } from "../../types";
import { borrow } from "./borrow";
import { isDisabled } from "./describe";
import { ancestry, descendants, fire, focusedElement, is, isEditor, isInert, isRendered } from "./dom";

export function focus(element: Element | undefined): void {
  const before = focusedElement() as HTMLElement;
  announcing(element, () => (element ? (element as HTMLElement).focus({ preventScroll: true }) : before.blur()));
}

/** Does the same for the moves that the app makes itself, as a menu does for an arrow key. */
export function announceAppsMoves(): Disposer[] {
  if (document.hasFocus()) return [];
  return (["focus", "blur"] as const).map((method) =>
    borrow(HTMLElement.prototype, method, (original, args, self) =>
      announcing(self as Element, () => original(...args)),
    ),
  );
}

/** A window without the focus moves it in silence, so the events that the app relies on are sent here. */
function announcing(element: Element | undefined, move: () => unknown): void {
  const before = focusedElement();
  const heard = new Set<string>();
  const hear = ({ type }: Event) => void heard.add(type);
  before.addEventListener("blur", hear, true);
  element?.addEventListener("focus", hear, true);
  move();
  before.removeEventListener("blur", hear, true);
  element?.removeEventListener("focus", hear, true);
  const after = focusedElement();
  if (after === before || heard.size > 0) return;
  const tell = (target: Element, other: Element, type: string, bubbling: string) => {
    if (is(target, "body")) return;
    const init = { cancelable: false, relatedTarget: is(other, "body") ? null : other };
    fire(target, "FocusEvent", type, { ...init, bubbles: false });
    fire(target, "FocusEvent", bubbling, init);
  };
  tell(before, after, "blur", "focusout");
  tell(after, before, "focus", "focusin");
}

function isFocusable(element: Element): boolean {
  if (element.matches(":disabled")) return false;
  const isEditorRoot = isEditor(element) && element.hasAttribute("contenteditable");
  return isEditorRoot || element.matches("a[href], button, input, select, textarea, summary, [tabindex]");
}

/** What a press on this element gives the focus to. */
export const focusableAround = (element: Element): Element | undefined => ancestry(element).find(isFocusable);

/** Moves the focus as the Tab key does. */
export function tab(from: Element, step: 1 | -1): void {
  const index = (element: Element) => Number(element.getAttribute("tabindex"));
  const order = (element: Element) => (index(element) > 0 ? index(element) : Number.MAX_SAFE_INTEGER);
  const isStop = (element: Element) =>
    isFocusable(element) &&
    index(element) >= 0 &&
    isRendered(element) &&
    !isInert(element) &&
    !(is(element, "input") && isSkippedRadio(element));
  const modal = ancestry(from).find((element) => element.matches("dialog:modal"));
  const stops = descendants(modal ?? document.body).filter((element) => element === from || isStop(element));
  stops.sort((a, b) => order(a) - order(b));
  const at = stops.indexOf(from);
  const next = stops[at < 0 && step < 0 ? stops.length - 1 : (at + step + stops.length) % stops.length];
  focus(next);
  next?.scrollIntoView({ block: "nearest", behavior: "instant" });
  if (is(next, "input")) next.select();
}

export function radiosBeside(radio: HTMLInputElement): HTMLInputElement[] {
  const all = Array.from((radio.getRootNode() as Document).querySelectorAll<HTMLInputElement>("input[type=radio]"));
  const isAlike = (other: HTMLInputElement) => radio.name && other.name === radio.name && other.form === radio.form;
  return all.filter((other) => other === radio || (isAlike(other) && !isDisabled(other)));
}

/** A group of radios is one stop. */
function isSkippedRadio(input: HTMLInputElement): boolean {
  if (input.type !== "radio") return false;
  const group = radiosBeside(input);
  return input !== (group.find(({ checked }) => checked) ?? group[0]);
}
