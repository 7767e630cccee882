// A script's key events do nothing by themselves, so what the browser would do for each is done here.
import { refusal } from "../refusal";
import { ancestry, fire, focusedElement, is, isEditor, isField, nextTask } from "./dom";
import { announceChange, choose, edit } from "./editing";
import { focus, radiosBeside, tab } from "./focus";

const KEY_CODES: Record<string, number> = {
  ...{ Backspace: 8, Tab: 9, Enter: 13, Escape: 27, Space: 32, PageUp: 33, PageDown: 34, End: 35, Home: 36 },
  ...{ ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40, Delete: 46 },
  ...Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`F${index + 1}`, 112 + index])),
};
const MODIFIERS: Record<string, string> = {
  ...{ control: "ctrlKey", ctrl: "ctrlKey", shift: "shiftKey", alt: "altKey", meta: "metaKey", cmd: "metaKey" },
};
const ARROWS: Record<string, 1 | -1> = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

interface Key extends KeyboardEventInit {
  readonly key: string;
}

/** As in "Enter", "a" and "Control+Shift+k". */
function parseKey(text: string): Key {
  const parts = text.split(/\+(?!$)/);
  const given = parts.pop()!;
  const name = Object.keys(KEY_CODES).find((known) => known.toLowerCase() === (given.trim() || "space").toLowerCase());
  const modifiers = parts.map((part) => MODIFIERS[part.toLowerCase()]);
  if ((!name && Array.from(given).length !== 1) || modifiers.some((modifier) => typeof modifier !== "string")) {
    const names = Object.keys(KEY_CODES).filter((known) => !/^F\d/.test(known));
    throw refusal(
      `a key is one character or one of ${names.join(", ")}, after any of Control+, Shift+, Alt+ and Meta+`,
    );
  }
  const upper = given.toUpperCase();
  const code = name ?? (/^[A-Z]$/.test(upper) ? `Key${upper}` : /^\d$/.test(given) ? `Digit${given}` : "");
  const keyCode = name ? KEY_CODES[name] : code ? upper.charCodeAt(0) : 0;
  const held = Object.fromEntries(modifiers.map((modifier) => [modifier!, true]));
  return { key: name === "Space" ? " " : (name ?? given), code, keyCode, which: keyCode, ...held };
}

export async function press(text: string): Promise<void> {
  const key = parseKey(text);
  const target = focusedElement();
  const isShortcut = key.ctrlKey || key.metaKey || key.altKey;
  const isCharacter = Array.from(key.key).length === 1 && !isShortcut;
  const charCode = key.key === "Enter" ? 13 : isCharacter ? key.key.codePointAt(0) : undefined;
  const goesOn =
    fire(target, "KeyboardEvent", "keydown", key) &&
    (!charCode || fire(target, "KeyboardEvent", "keypress", { ...key, charCode, keyCode: charCode, which: charCode }));
  const isTyping = isField(target) || isEditor(target);
  if (goesOn && !(isTyping && type(target, key, isCharacter))) doDefault(target, key);
  await nextTask();
  const wasReleased = fire(focusedElement(), "KeyboardEvent", "keyup", key);
  if (goesOn && wasReleased && key.key === " " && !isTyping && target.matches("button, input, summary")) click(target);
}

/** Says whether the key was one for editing. */
function type(target: Element, { key, ctrlKey, metaKey, shiftKey }: Key, isCharacter: boolean): boolean {
  if (isCharacter) edit(target, "insertText", key);
  else if (key === "Backspace") edit(target, "deleteContentBackward");
  else if (key === "Delete") edit(target, "deleteContentForward");
  else if (key === "Enter" && !is(target, "input") && !ctrlKey && !metaKey) {
    edit(target, shiftKey || isField(target) ? "insertLineBreak" : "insertParagraph");
  } else if (key.toLowerCase() === "a" && (ctrlKey || metaKey)) {
    if (isField(target)) target.select();
    else target.ownerDocument.execCommand("selectAll");
  } else return isField(target) && moveCaret(target, key);
  return true;
}

function moveCaret(field: HTMLInputElement | HTMLTextAreaElement, key: string): boolean {
  const { selectionStart: start, selectionEnd: end, value } = field;
  if (start === null || end === null) return false;
  const by = Number(start === end);
  const to = { Home: 0, End: value.length, ArrowLeft: Math.max(start - by, 0), ArrowRight: end + by }[key];
  if (to !== undefined) field.setSelectionRange(to, to);
  return to !== undefined;
}

function doDefault(target: Element, { key, shiftKey }: Key): void {
  const step = ARROWS[key];
  if (key === "Tab") tab(target, shiftKey ? -1 : 1);
  else if (key === "Escape") dismiss(target);
  else if (key === "Enter") enter(target);
  else if (step) move(target, step, key);
}

const click = (element: Element) => (element as HTMLElement).click();

/** WebKit does act on a script's Enter: it presses a button, or sends a form. */
function browserActsOnEnter(): boolean {
  let isPressed = false;
  const button = document.createElement("button");
  button.onclick = () => (isPressed = true);
  fire(button, "KeyboardEvent", "keypress", { key: "Enter", keyCode: 13, charCode: 13 });
  return isPressed;
}

function enter(target: Element): void {
  if (target.matches("input, button, summary") && browserActsOnEnter()) return;
  if (target.matches("a[href], button, summary, input:is([type=button], [type=submit], [type=reset], [type=image])")) {
    return click(target);
  }
  if (!is(target, "input") || !target.form) return;
  const controls = Array.from(target.form.elements);
  const button = controls.find((control) => (control as HTMLButtonElement).type === "submit");
  if (button) click(button);
  else if (controls.filter((control) => is(control, "input") && isField(control)).length === 1)
    target.form.requestSubmit();
}

function dismiss(target: Element): void {
  const popovers = Array.from(target.ownerDocument.querySelectorAll<HTMLElement>("[popover]:not([popover=manual])"));
  const popover = popovers.reverse().find((element) => element.matches(":popover-open"));
  if (popover) return popover.hidePopover();
  const dialog = ancestry(target).find((element) => element.matches("dialog:modal"));
  if (is(dialog, "dialog") && fire(dialog, "Event", "cancel", { bubbles: false })) dialog.close();
}

function move(target: Element, step: 1 | -1, key: string): void {
  if (is(target, "select")) {
    const option = target.options[target.selectedIndex + step];
    if (option && !option.disabled && !target.multiple) choose(target, option);
  } else if (is(target, "input") && target.type === "radio") {
    const group = radiosBeside(target);
    const next = group[(group.indexOf(target) + step + group.length) % group.length]!;
    focus(next);
    click(next);
  } else if (is(target, "input") && !target.readOnly) {
    const isVertical = key === "ArrowUp" || key === "ArrowDown";
    if (target.type !== "range" && !(target.type === "number" && isVertical)) return;
    target.stepUp(isVertical ? -step : step);
    announceChange(target);
  }
}
