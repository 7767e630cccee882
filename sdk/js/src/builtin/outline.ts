import { abridge } from "../core/text";

/** One line of an outline. Plain text has the role "text". */
export interface OutlineNode<Handle = unknown> {
  readonly role: string;
  /** Empty if it has none. */
  readonly name: string;
  readonly value?: string | undefined;
  /** Such as "disabled", "checked" and "focused". */
  readonly states?: readonly string[] | undefined;
  /** A field for a password or the like. Its value is never printed, nor what a step types in it. */
  readonly isSecret?: boolean | undefined;
  readonly children: readonly OutlineNode<Handle>[];
  readonly handle: Handle;
}

export const HIDDEN = "•••";

export function squeeze(text: string): string {
  return text.replace(/[\s\u200b]+/g, " ").trim();
}

/** As in `textbox Postcode = 0150 [invalid]`. It has no quotes of its own, which JSON would escape. */
export function lineOf({ role, name, value, states, isSecret }: OutlineNode, maxText = Infinity): string {
  const shown = value && (isSecret ? HIDDEN : abridge(value, maxText));
  return [role, abridge(name, maxText), shown && `= ${shown}`, states?.length && `[${states.join(", ")}]`]
    .filter(Boolean)
    .join(" ");
}

/** These nodes and all inside them, in the order of the outline. */
export function flatten<Handle>(
  nodes: readonly OutlineNode<Handle>[],
  into: OutlineNode<Handle>[] = [],
): OutlineNode<Handle>[] {
  for (const node of nodes) {
    into.push(node);
    flatten(node.children, into);
  }
  return into;
}

/** The nodes whose line holds the text, with what is inside them and the nodes around them. */
export function keepMatching(nodes: readonly OutlineNode[], text: string): OutlineNode[] {
  const wanted = squeeze(text).toLowerCase();
  return nodes.flatMap((node) => {
    if (lineOf(node).toLowerCase().includes(wanted)) return [node];
    const children = keepMatching(node.children, wanted);
    if (children.length === 0) return [];
    // An item's other parts, such as its buttons, are what one looks for it for.
    return [node.role === "listitem" || node.role === "row" ? node : { ...node, children }];
  });
}
