// Turns the native views into an outline.
import { squeeze, type OutlineNode } from "../outline";
import { isHidden, isModal, isNativeModal, isSecret, labelOf, roleOf, statesOf, valueOf } from "./traits";
import { allIn, childViews, isField, isText, outwards, readViews, textIn, type Handle, type View } from "./views";

export type Node = OutlineNode<Handle>;

/** As on a page, these take their name from the text inside them. */
const NAMED_BY_CONTENT = /^(button|link|heading|checkbox|radio|switch|tab|menuitem|option|alert)$/;
const TOGGLES = /^(checkbox|radio)$/;
/** An icon font draws these characters. */
const ICONS = /[\ue000-\uf8ff]|[\udb80-\udbff][\udc00-\udfff]/g;

const readable = (text: unknown): string => (typeof text === "string" ? squeeze(text.replace(ICONS, "")) : "");
const isPlainText = ({ role, children }: Node): boolean => role === "text" && children.length === 0;

/** The screen at one moment. */
export class Sight {
  readonly everyView: View[];
  /** The dialog that covers all else. */
  readonly modal: View | undefined;
  /** The views that a person can get at. */
  readonly shown: View[];
  readonly nodes: Node[];
  private readonly byHandle: Map<Handle, View>;

  constructor() {
    const roots = readViews();
    this.everyView = allIn(roots);
    this.byHandle = new Map(this.everyView.map((view) => [view.handle, view]));
    this.modal = topModal(roots);
    const front = this.modal ? [this.modal] : roots;
    this.shown = allIn(front, isHidden);
    this.nodes = front.flatMap((view) => this.describe(view));
  }

  viewOf(handle: Handle): View {
    return this.byHandle.get(handle)!;
  }

  /** The view's line, which is made up if the outline has none for it. */
  nodeOf(view: View): Node {
    const children = this.describe(view);
    const { handle } = view;
    return children.find((node) => node.handle === handle) ?? { role: "group", name: "", children, handle };
  }

  private describe(view: View): Node[] {
    if (isHidden(view)) return [];
    let children = isField(view) ? [] : childViews(view).flatMap((child) => this.describe(child));
    if (view.type === "RNSScreenStackHeaderConfig") return nativeHeader(view, children);
    const role = roleOf(view);
    let name = this.givenName(view);
    if (isText(view)) {
      // Its parts are in its name. Only those that are more than text, such as a link, get a line too.
      children = children.flatMap((child) => (child.role === "text" ? child.children : [child]));
      name ||= readable(textIn(view));
    } else children = this.labelLoneField(children);
    if (!role || (role === "listitem" && children.length < 2 && !name)) return children;
    // A library's row for a checkbox has the role, and so has the box in it.
    if (TOGGLES.test(role)) children = children.filter((child) => child.role !== role || child.name);
    if (!name && NAMED_BY_CONTENT.test(role) && children.every(isPlainText)) {
      name = children.map((child) => child.name).join(" ");
      children = [];
    }
    children = children.filter((child) => !isPlainText(child) || child.name !== name);
    if (role === "button" && !name && children.length === 0) name = readable(view.props.testID);
    if (role === "text" && !name && children.length === 0) return [];
    const [value, states] = [valueOf(view), statesOf(view)];
    return [{ role, name, value, states, isSecret: isSecret(view, name), children, handle: view.handle }];
  }

  /** Few apps label a field for a screen reader. One that shares a view with nothing but text is named by that text. */
  private labelLoneField(nodes: Node[]): Node[] {
    const [field, ...others] = nodes.filter((node) => !isPlainText(node));
    const label = nodes.find(isPlainText);
    if (!field || !label || others.length > 0 || field.name || !/^(textbox|switch)$/.test(field.role)) return nodes;
    const named = { ...field, name: label.name, isSecret: isSecret(this.viewOf(field.handle), label.name) };
    return nodes
      .filter((node) => node === field || node.name !== label.name)
      .map((node) => (node === field ? named : node));
  }

  private givenName(view: View): string {
    const ids = [view.props.accessibilityLabelledBy ?? view.props["aria-labelledby"] ?? []].flat();
    const labels = ids.flatMap((id) => this.everyView.find(({ props }) => props.nativeID === id) ?? []);
    const label = labels.filter((other) => !isField(other)).map(textIn);
    return readable(label.join(" ")) || readable(labelOf(view)) || readable(view.props.placeholder);
  }
}

/** A Modal is a window over all else, and the newest is on top. A library's dialog is a view over those before it. */
function topModal(roots: View[]): View | undefined {
  const shown = allIn(roots, isHidden);
  const windows = shown.filter(isNativeModal);
  const around = new Set(windows.flatMap((view) => outwards(view).slice(1)));
  const [window] = windows.filter((view) => !around.has(view)).sort((a, b) => b.handle.nativeTag - a.handle.nativeTag);
  return (window ? allIn([window], isHidden) : shown).filter(isModal).pop();
}

/** The bar of a native stack draws its title and its back button with no view of React's. The button is the screen's. */
function nativeHeader(header: View, children: Node[]): Node[] {
  const { hidden, title, hideBackButton } = header.props;
  if (hidden) return [];
  const screen = outwards(header).find(({ type }) => /^RNS(Modal)?Screen$/.test(type));
  const canGoBack = screen?.parent && childViews(screen.parent)[0] !== screen && !hideBackButton;
  const name = readable(title);
  return [
    ...(canGoBack ? [{ role: "button", name: "Back", children: [], handle: screen.handle }] : []),
    ...(name && !children.some((child) => child.name === name)
      ? [{ role: "heading", name, children: [], handle: header.handle }]
      : []),
    ...children,
  ];
}
