// The native views that React has committed, read from its fibers. Nothing here writes to React or to its hook.
import { StyleSheet, type AccessibilityProps, type StyleProp, type ViewStyle } from "react-native";

/** The tags of the fibers that matter here, which React DevTools relies on too. */
const HOST_COMPONENT = 5;
const HOST_TEXT = 6;
const OFFSCREEN = 22;

export interface Props extends AccessibilityProps {
  readonly style?: StyleProp<ViewStyle>;
  readonly [name: string]: unknown;
}

interface Fiber {
  tag: number;
  type: unknown;
  child: Fiber | null;
  sibling: Fiber | null;
  memoizedProps: unknown;
  memoizedState: unknown;
  stateNode: unknown;
}

/** What Fabric keeps for a view. It is the same object for as long as the view lives. */
export interface Handle {
  readonly nativeTag: number;
  readonly currentProps: Props;
  /** What a ref to the view holds. Fabric makes it when it is first needed. */
  readonly publicInstance?: unknown;
}

interface Hook {
  memoizedState: unknown;
  queue: unknown;
  next: Hook | null;
}

export interface View {
  /** The native component's name, such as RCTView. */
  readonly type: string;
  readonly props: Props;
  readonly style: ViewStyle;
  readonly parent: View | undefined;
  readonly children: (View | string)[];
  readonly handle: Handle;
  /** Its node in the native tree. */
  readonly node: unknown;
  /** Whether it wraps one item of a FlatList or a SectionList. */
  readonly isCell: boolean;
  /** The nearest component above it that has hooks. */
  readonly owner: Fiber | undefined;
}

interface DevToolsHook {
  renderers: Map<number, { rendererPackageName?: string }>;
  getFiberRoots(renderer: number): Set<{ current: Fiber }>;
}

declare const __REACT_DEVTOOLS_GLOBAL_HOOK__: DevToolsHook;

const nameOf = (type: unknown): string | undefined => {
  const component = type as { displayName?: string; name?: string } | null;
  return component?.displayName ?? component?.name;
};

/** React Native's own overlays are not the app. The logs tell what LogBox shows. */
const isOverlay = ({ type }: Fiber): boolean => /^(LogBoxStateSubscription|DebuggingOverlay)$/.test(nameOf(type) ?? "");

/** Suspense and Activity keep what they hide. */
const isPutAway = (fiber: Fiber): boolean => fiber.tag === OFFSCREEN && fiber.memoizedState !== null;

const hasHooks = ({ memoizedState: state }: Fiber): boolean => typeof state === "object" && !!state && "queue" in state;

/** The outermost views of each of the app's roots. */
export function readViews(): View[] {
  const hook = __REACT_DEVTOOLS_GLOBAL_HOOK__;
  const top: View[] = [];
  // No recursion: under a few navigators, the fibers are hundreds deep.
  const left: [fiber: Fiber, parent?: View, owner?: Fiber, isCell?: boolean][] = [];
  hook.renderers.forEach(({ rendererPackageName }, id) => {
    if (rendererPackageName !== "react-native-renderer") return;
    hook.getFiberRoots(id).forEach((root) => left.unshift([root.current]));
  });
  for (let next = left.pop(); next; next = left.pop()) {
    const [fiber, parent, owner, isCell = false] = next;
    if (fiber.sibling) left.push([fiber.sibling, parent, owner, isCell]);
    if (isOverlay(fiber) || isPutAway(fiber)) continue;
    let view = parent;
    if (fiber.tag === HOST_TEXT) parent?.children.push(fiber.memoizedProps as string);
    if (fiber.tag === HOST_COMPONENT) {
      const props = fiber.memoizedProps as Props;
      const style = StyleSheet.flatten(props.style) ?? {};
      const { node, canonical: handle } = fiber.stateNode as { node: unknown; canonical: Handle };
      view = { type: fiber.type as string, props, style, parent, children: [], handle, node, isCell, owner };
      (parent?.children ?? top).push(view);
    }
    const opensCell = view === parent && (isCell || nameOf(fiber.type) === "CellRenderer");
    if (fiber.child) left.push([fiber.child, view, hasHooks(fiber) ? fiber : owner, opensCell]);
  }
  return top;
}

export const childViews = (view: View): View[] => view.children.filter((child) => typeof child !== "string");

/** These views and all inside them, outermost first, but for those that `isLeftOut` and what is in them. */
export function allIn(views: View[], isLeftOut?: (view: View) => boolean, into: View[] = []): View[] {
  for (const view of views) {
    if (isLeftOut?.(view)) continue;
    into.push(view);
    allIn(childViews(view), isLeftOut, into);
  }
  return into;
}

/** The view itself, and then each one around it. */
export function outwards(view: View): View[] {
  const path: View[] = [];
  for (let at: View | undefined = view; at; at = at.parent) path.push(at);
  return path;
}

export const isField = ({ type }: View): boolean => /^(AndroidTextInput|RCT\w+lineTextInputView)$/.test(type);
export const isSwitch = ({ type }: View): boolean => /^(Android|RCT)Switch$/.test(type);
export const isScroller = ({ type }: View): boolean => /^(RCT|AndroidHorizontal)ScrollView$/.test(type);
export const isText = ({ type }: View): boolean => /^RCT(Virtual|Selectable)?Text$/.test(type);

export const textIn = (view: View): string =>
  view.children.map((child) => (typeof child === "string" ? child : textIn(child))).join("");

/** What a TextInput holds. With no `value`, that is the last text that its native view reported. */
export function textOfField(view: View): string {
  if (typeof view.props.value === "string") return view.props.value;
  // TextInput keeps that report in its only state that is a string.
  for (let hook = view.owner?.memoizedState as Hook | null | undefined; hook; hook = hook.next) {
    if (hook.queue && typeof hook.memoizedState === "string") return hook.memoizedState;
  }
  return typeof view.props.text === "string" ? view.props.text : textIn(view);
}
