// What one view is to a person: its role, its states and its value.
import { TextInput } from "react-native";
import { SECRET_NAME } from "../secrets";
import { isField, isScroller, isSwitch, isText, textOfField, type Handle, type View } from "./views";

/** React Native's names for roles, where a page has another. */
const ROLES = new Map([
  ["adjustable", "slider"],
  ["header", "heading"],
  ["image", "img"],
  ["imagebutton", "button"],
  ["keyboardkey", "button"],
  ["search", "searchbox"],
  ["tabbar", "tablist"],
  ["togglebutton", "button"],
]);
const NO_ROLE = ["none", "presentation", "text"];
const SECRET_PURPOSE = /password|one-?time-?code|otp|cc-(number|csc)|creditCard(Number|SecurityCode)/i;
const STATES = ["disabled", "checked", "selected", "expanded", "busy"] as const;

export const isNativeModal = ({ type }: View): boolean => type === "RCTModalHostView";
export const isModal = (view: View): boolean =>
  isNativeModal(view) || (view.props["aria-modal"] ?? view.props.accessibilityViewIsModal) === true;

/** Gesture Handler's buttons hear of a touch from native code. */
export const isNativeButton = ({ type }: View): boolean => type === "RNGestureHandlerButton";

/** Whether a tap is meant for it. A scroller and a Modal take touches too, but only to keep them from others. */
export const isControl = (view: View): boolean =>
  isSwitch(view) ||
  isNativeButton(view) ||
  (!isScroller(view) && !!view.props.onStartShouldSetResponder && !!view.props.onResponderRelease);

/** A navigator keeps the screens that are not in front, and marks them in one of these ways. */
export function isHidden(view: View): boolean {
  const { props, style } = view;
  // A library's dialog stays while it fades, and an iOS Modal until it has slid away.
  if (isModal(view) && (props.pointerEvents === "none" || props.visible === false)) return true;
  return (
    style.display === "none" ||
    props.activityState === 0 ||
    props["aria-hidden"] === true ||
    props.accessibilityElementsHidden === true ||
    props.importantForAccessibility === "no-hide-descendants"
  );
}

/** A field that shows its password on request still holds one. */
const secretFields = new WeakSet<Handle>();

export function isSecret(view: View, name = ""): boolean {
  if (!isField(view)) return false;
  const { secureTextEntry, autoComplete, textContentType, testID } = view.props;
  const purpose = [autoComplete, textContentType].join();
  if (secureTextEntry || SECRET_PURPOSE.test(purpose) || SECRET_NAME.test([name, testID].join()))
    secretFields.add(view.handle);
  return secretFields.has(view.handle);
}

export const labelOf = ({ props }: View): string | undefined => props["aria-label"] ?? props.accessibilityLabel;

/** Undefined for a view that only lays others out. */
export function roleOf(view: View): string | undefined {
  const { type, props } = view;
  const given = props.role ?? props.accessibilityRole;
  if (given && !NO_ROLE.includes(given)) return ROLES.get(given) ?? given;
  if (isField(view)) return "textbox";
  if (isSwitch(view)) return "switch";
  if (isModal(view)) return "dialog";
  if (isScroller(view)) return "scrollview";
  if (isControl(view) && props.accessible !== false) return "button";
  if (isText(view)) return "text";
  if (/ProgressBar$|ActivityIndicatorView$/.test(type)) return props.animating === false ? undefined : "progressbar";
  if (view.isCell) return "listitem";
  if (labelOf(view)) return type.includes("Image") ? "img" : "group";
  return undefined;
}

function stateOf(view: View, state: (typeof STATES)[number]): boolean | "mixed" | undefined {
  const { props } = view;
  if (state === "checked" && isSwitch(view)) return (props.on ?? props.value) === true;
  if (state === "disabled" && (props.disabled === true || (props.enabled === false && isControl(view)))) return true;
  return props[`aria-${state}`] ?? props.accessibilityState?.[state];
}

export const isDisabled = (view: View): boolean => stateOf(view, "disabled") === true;
export const isChecked = (view: View): boolean => stateOf(view, "checked") === true;
export const isReadOnly = (view: View): boolean => isField(view) && view.props.editable === false;
export const isFocused = (view: View): boolean =>
  isField(view) && TextInput.State.currentlyFocusedInput() === view.handle.publicInstance;

export function statesOf(view: View): string[] {
  return [
    ...STATES.map((state) => (stateOf(view, state) === "mixed" ? "mixed" : stateOf(view, state) && state)),
    isReadOnly(view) && "readonly",
    isFocused(view) && "focused",
    isModal(view) && "modal",
  ].filter((state) => typeof state === "string");
}

export function valueOf(view: View): string | undefined {
  if (isField(view)) return textOfField(view);
  const { text, now } = view.props.accessibilityValue ?? {};
  return text ?? now?.toString();
}
