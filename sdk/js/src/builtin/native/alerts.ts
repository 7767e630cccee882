// JavaScript cannot close a native Alert. So while `act` runs, each one is answered here and never opens.
import { Alert, Platform, type AlertButton } from "react-native";
import { CONSENT_TITLE } from "../../hosts/consent";
import type { Disposer } from "../../types";
import type { Step } from "../steps";

type Answer = Pick<Step, "accept" | "option" | "text">;

/** Apps put the button that declines first, and the one that goes ahead last. */
function choose(buttons: AlertButton[], { accept, option }: Answer): AlertButton | undefined {
  if (option !== undefined) return buttons.find(({ text }) => text?.toLowerCase() === option.toLowerCase());
  if (buttons.length === 1) return buttons[0];
  const cancel = buttons.find(({ style }) => style === "cancel");
  return accept ? buttons.filter((button) => button !== cancel).pop() : cancel;
}

function buttonsIn(given: unknown): AlertButton[] {
  if (Array.isArray(given) && given.length > 0) return given as AlertButton[];
  if (typeof given !== "function") return [{ text: "OK" }];
  return [
    { text: "Cancel", style: "cancel" },
    { text: "OK", onPress: given as () => void },
  ];
}

/** `answer` gives the step that ran last. */
export function answerAlerts(answer: () => Answer, note: (line: string) => void): Disposer {
  // Alert.prompt does nothing on Android.
  const methods = Platform.OS === "ios" ? (["alert", "prompt"] as const) : (["alert"] as const);
  const restorers = methods.map((method) => {
    const theirs = Reflect.get(Alert, method) as (...args: unknown[]) => void;
    const ours = (...args: unknown[]) => {
      const [title, message, given] = args;
      if (title === CONSENT_TITLE) return theirs.apply(Alert, args);
      const buttons = buttonsIn(given);
      const button = choose(buttons, answer());
      const labels = buttons.map(({ text }) => text).join(", ");
      const outcome = button ? `was answered with ${button.text ?? "OK"}` : "was not answered";
      const hint = buttons.length > 1 && !(button && (answer().option ?? answer().accept) !== undefined);
      note(`An Alert ${outcome}: ${[title, message].filter(Boolean).join(" ")}`);
      if (hint) note(`To choose, give the step an option: ${labels}`);
      const typed = method === "prompt" ? [answer().text ?? args[4] ?? ""] : [];
      setTimeout(() => (button?.onPress as ((...text: unknown[]) => void) | undefined)?.(...typed));
    };
    Alert[method] = ours;
    return () => Reflect.get(Alert, method) === ours && Reflect.set(Alert, method, theirs);
  });
  return () => restorers.forEach((restore) => restore());
}
