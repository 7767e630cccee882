import { squeeze } from "../outline";
import { refusal } from "../refusal";
import { fire, isField, nextTask, windowOf, type Field } from "./dom";
import { focus, focusableAround } from "./focus";

const FORMATS: Record<string, string> = {
  date: "2030-12-31",
  time: "23:59",
  "datetime-local": "2030-12-31T23:59",
  month: "2030-12",
  week: "2030-W52",
  number: "12.5",
};

/** Replaces what a field or an editor holds. */
export async function fill(element: Element, text: string): Promise<void> {
  if (isField(element)) return fillField(element, text);
  focus(focusableAround(element));
  windowOf(element).getSelection()?.selectAllChildren(element);
  // Editors keep a selection of their own, and follow the page's when they hear of it.
  element.ownerDocument.dispatchEvent(new Event("selectionchange"));
  await nextTask();
  edit(element, text ? "insertText" : "deleteContentBackward", text || undefined);
}

async function fillField(field: Field, text: string): Promise<void> {
  const format = FORMATS[field.type];
  if (format && text) {
    const trial = Object.assign(document.createElement("input"), { type: field.type, value: text });
    if (!trial.value) throw refusal(`its target is a ${field.type} field, which takes text such as ${format}`);
  }
  focus(field);
  await nextTask();
  const data = field.maxLength >= 0 && !format ? text.slice(0, field.maxLength) : text;
  const input = { inputType: data ? "insertText" : "deleteContentBackward", data: data || null };
  if (!format) field.select();
  if (!fire(field, "InputEvent", "beforeinput", input)) return;
  // React takes an assignment to `value` for its own, and would ignore the event.
  Reflect.set(Object.getPrototypeOf(field) as object, "value", data, field);
  announceChange(field, input);
}

export function announceChange(element: Element, input: object = {}): void {
  fire(element, "InputEvent", "input", { ...input, cancelable: false });
  fire(element, "Event", "change", { cancelable: false, composed: false });
}

const COMMANDS = {
  insertText: "insertText",
  insertParagraph: "insertParagraph",
  insertLineBreak: "insertLineBreak",
  deleteContentBackward: "delete",
  deleteContentForward: "forwardDelete",
};

/** Edits at the caret. The browser then sends `input` itself. */
export function edit(element: Element, inputType: keyof typeof COMMANDS, data?: string): void {
  if (!fire(element, "InputEvent", "beforeinput", { inputType, data })) return;
  element.ownerDocument.execCommand(COMMANDS[inputType], false, data);
}

export function findOption({ options }: HTMLSelectElement, wanted: string): HTMLOptionElement | undefined {
  const all = Array.from(options);
  return (
    all.find(({ label }) => squeeze(label) === squeeze(wanted)) ??
    all.find(({ label }) => squeeze(label).toLowerCase() === squeeze(wanted).toLowerCase()) ??
    all.find(({ value }) => value === wanted)
  );
}

/** In a list that takes many, the option joins those that are chosen. */
export function choose(select: HTMLSelectElement, option: HTMLOptionElement): void {
  focus(select);
  option.selected = true;
  announceChange(select);
}
