// A frame's elements are of that frame's classes, so nothing here uses `instanceof`.

export type Field = HTMLInputElement | HTMLTextAreaElement;

const UNTYPED_INPUTS = ["button", "checkbox", "file", "hidden", "image", "radio", "reset", "submit"];

export function is<Tag extends keyof HTMLElementTagNameMap>(
  node: Node | null | undefined,
  tag: Tag,
): node is HTMLElementTagNameMap[Tag] {
  return (node as Element | null | undefined)?.localName === tag;
}

export const isElement = (node: Node): node is Element => node.nodeType === Node.ELEMENT_NODE;

export function isField(element: Element): element is Field {
  return is(element, "textarea") || (is(element, "input") && !UNTYPED_INPUTS.includes(element.type));
}

export const isEditor = (element: Element): boolean => (element as HTMLElement).isContentEditable === true;

/** An element that a frame has just lost has no window of its own. */
export const windowOf = (node: Node) => node.ownerDocument?.defaultView ?? window;

export const styleOf = (element: Element): CSSStyleDeclaration => getComputedStyle(element);

/** The children as they are rendered: through shadow roots and slots, and into a frame of the same origin. */
export function childrenOf(element: Element): Node[] {
  if (is(element, "iframe")) return element.contentDocument?.body ? [element.contentDocument.body] : [];
  const assigned = is(element, "slot") ? element.assignedNodes() : [];
  return assigned.length > 0 ? assigned : Array.from((element.shadowRoot ?? element).childNodes);
}

/** The element and those that it is rendered in, within its document. */
export function ancestry(element: Element | null | undefined): Element[] {
  const all: Element[] = [];
  for (let at = element; at; at = at.assignedSlot ?? at.parentElement ?? (at.parentNode as ShadowRoot | null)?.host) {
    all.push(at);
  }
  return all;
}

/** Every element inside this one, in the order in which they are rendered. */
export function descendants(element: Element, into: Element[] = []): Element[] {
  for (const child of childrenOf(element).filter(isElement)) {
    into.push(child);
    descendants(child, into);
  }
  return into;
}

export function focusedElement(): Element {
  let focused = document.activeElement ?? document.documentElement;
  for (;;) {
    const inner = (is(focused, "iframe") ? focused.contentDocument : focused.shadowRoot)?.activeElement;
    if (!inner) return focused;
    focused = inner;
  }
}

export function isRendered(element: Element): boolean {
  return element.getClientRects().length > 0 && styleOf(element).visibility === "visible";
}

export const isInert = (element: Element): boolean => ancestry(element).some((at) => at.hasAttribute("inert"));

/** Says whether the default action should follow. */
export function fire(target: Element, kind: string, type: string, init: object = {}): boolean {
  const view = windowOf(target);
  const Kind = (view as unknown as Record<string, typeof UIEvent>)[kind]!;
  return target.dispatchEvent(new Kind(type, { bubbles: true, cancelable: true, composed: true, view, ...init }));
}

/** A message is the one kind of task that a hidden tab does not put off. */
export function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => (port1.close(), resolve());
    port2.postMessage(undefined);
  });
}
