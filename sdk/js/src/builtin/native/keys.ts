// The keyboard, and Android's back button.
import { BackHandler, DeviceEventEmitter, Platform, type TextInput } from "react-native";
import { refusal } from "../refusal";
import { fabric, sleep, ViewEvent } from "./events";
import { isFocused } from "./traits";
import { textOfField, type View } from "./views";

const inputOf = (field: View): TextInput => field.handle.publicInstance as TextInput;

async function focus(field: View): Promise<void> {
  if (isFocused(field)) return;
  inputOf(field).focus();
  await sleep();
}

/** Replaces the field's text in one edit, as pasting does. */
export async function fill(field: View, typed: string): Promise<void> {
  await focus(field);
  const { maxLength, mostRecentEventCount: eventCount } = field.handle.currentProps;
  const text = typeof maxLength === "number" ? typed.slice(0, maxLength) : typed;
  const selection = { start: text.length, end: text.length };
  // The native view counts the edits that it made, and ignores an update with another count. It has made none.
  fabric().dispatchCommand(field.node, "setTextAndSelection", [eventCount, text, selection.start, selection.end]);
  new ViewEvent(field, { text, eventCount, selection }).propagate("onChange");
}

export async function pressKey(field: View, key: string): Promise<void> {
  const text = textOfField(field);
  const { submitBehavior } = field.props;
  if (key === "Enter" && submitBehavior !== "newline") {
    await focus(field);
    new ViewEvent(field, { text }).propagate("onSubmitEditing");
    // The listener may have moved on to the next field.
    if (submitBehavior === "blurAndSubmit" && isFocused(field)) inputOf(field).blur();
    return;
  }
  const character = key === "Enter" ? "\n" : key === "Space" ? " " : key;
  if (key !== "Backspace" && Array.from(character).length > 1) {
    throw refusal("a phone has no such key. It has Enter, Backspace, Escape, Back and single characters");
  }
  await focus(field);
  new ViewEvent(field, { key: key === "Space" ? " " : key }).propagate("onKeyPress");
  await fill(field, key === "Backspace" ? Array.from(text).slice(0, -1).join("") : text + character);
}

/** Asks the dialog to close, as the back button or a screen reader's gesture does. */
export function dismiss(modal: View): void {
  const listener = ["onRequestClose", "onAccessibilityEscape"].find((name) => modal.props[name]);
  if (!listener) throw refusal("the dialog has no onRequestClose. Click one of its buttons");
  new ViewEvent(modal).sendTo(modal, listener);
}

export function goBack(): void {
  if (Platform.OS !== "android") throw refusal("only Android has a back button. Click the app's own");
  // Android leaves an app that does not handle the button, which would end the session.
  const { exitApp } = BackHandler as { exitApp: () => void };
  let isHandled = true;
  BackHandler.exitApp = () => void (isHandled = false);
  try {
    DeviceEventEmitter.emit("hardwareBackPress");
  } finally {
    BackHandler.exitApp = exitApp;
  }
  if (!isHandled) throw refusal("there is nothing to go back to, so it would leave the app");
}
