// Walks the page as it is rendered, and makes its outline.
import { beginAriaCaches, endAriaCaches } from "ivya/utils";
import { flatten, squeeze } from "../outline";
import { CONTROLS, describe, isSpinner, roleOf, type PageNode } from "./describe";
import { childrenOf, is, isElement, isField, isRendered, styleOf } from "./dom";
import type { Passwords } from "./passwords";

const UNSEEN = ["script", "style", "noscript", "template", "title", "desc", "defs", "datalist"];
/** They are worth a line even with no name and nothing inside. */
const SHOWN_EMPTY = ["clickable", "progressbar", "meter", "dialog", "iframe", "canvas", "video", "cell", "gridcell"];
/** With no name of their own, these take the text that they begin with. */
const NAMED_BY_TEXT = ["listitem", "clickable", "alert", "status", "cell", "gridcell", "columnheader", "rowheader"];
const POPUPS = ["dialog", "alertdialog", "menu", "listbox"];

export interface Reading {
  readonly nodes: PageNode[];
  readonly isModal: boolean;
  /** The document, and the shadow roots and frames in it. */
  readonly roots: (Document | ShadowRoot)[];
}

export function readPage(passwords: Passwords): Reading {
  const reader = new Reader(passwords);
  passwords.beginLook();
  const nodes = reader.read(document.body ?? document.documentElement);
  const isModal = reader.sawBackground && flatten(nodes).some(({ role }) => POPUPS.includes(role));
  return { nodes, isModal, roots: reader.roots };
}

/** The node of one element, whatever its role. */
export function readElement(element: Element, passwords: Passwords): PageNode {
  const nodes = new Reader(passwords).read(element);
  const [first] = nodes;
  if (nodes.length === 1 && first?.handle === element) return first;
  return { ...describe(element, element.localName, passwords), children: nodes };
}

/** Collects nodes, and joins the text of one line into one node. */
class Siblings {
  private readonly nodes: PageNode[] = [];
  private text = "";
  private holder: Element | undefined;

  addText(text: string, parent: Element): void {
    this.text += text;
    if (text.trim()) this.holder = this.holder ? commonHolder(this.holder, parent) : parent;
  }

  add(...nodes: PageNode[]): void {
    this.endLine();
    for (const node of nodes) this.nodes.push(node);
  }

  endLine(): PageNode[] {
    if (this.holder) this.nodes.push({ role: "text", name: squeeze(this.text), children: [], handle: this.holder });
    [this.text, this.holder] = ["", undefined];
    return this.nodes;
  }
}

function commonHolder(first: Element, next: Element): Element {
  let holder: Element | null = first;
  while (holder && !holder.contains(next)) holder = holder.parentElement;
  return holder ?? first;
}

class Reader {
  readonly roots: Reading["roots"] = [document];
  /** Whether part of the page was shut off, as a modal dialog does to what is behind it. */
  sawBackground = false;

  constructor(private readonly passwords: Passwords) {}

  read(element: Element): PageNode[] {
    const siblings = new Siblings();
    beginAriaCaches();
    try {
      this.visit(element, siblings);
    } finally {
      endAriaCaches();
    }
    return siblings.endLine();
  }

  private visit(element: Element, into: Siblings): void {
    if (UNSEEN.includes(element.localName)) return;
    const style = styleOf(element);
    if (style.display === "none" || isCollapsed(element, style)) return;
    const modal = is(element, "body") ? topModal(element) : undefined;
    if (modal) {
      this.sawBackground = true;
      return this.visit(modal, into);
    }
    const isVisible = style.visibility === "visible";
    const role = isVisible ? roleOf(element, style) : undefined;
    if (isVisible && (!role || role === "img") && isSpinner(element, style)) {
      return into.add({ role: "spinner", name: "", children: [], handle: element });
    }
    if (element.hasAttribute("inert") || element.getAttribute("aria-hidden") === "true") {
      // Radix marks what it hides so. Other libraries hide the body's children.
      this.sawBackground ||= element.hasAttribute("data-aria-hidden") || is(element.parentElement, "body");
      return;
    }
    if (role) return into.add(...this.nodesOf(element, role, style));
    if (is(element, "label") && element.control) return into.add(...this.labelled(element, element.control, style));
    const isInline = /^(inline|contents|ruby)/.test(style.display) && !is(element, "br");
    const gap = style.display.startsWith("inline-") ? " " : "";
    if (isInline) into.addText(gap, element);
    else into.endLine();
    this.visitChildren(element, style, into);
    if (isInline) into.addText(gap, element);
    else into.endLine();
  }

  private visitChildren(element: Element, style: CSSStyleDeclaration, into: Siblings): void {
    const root = is(element, "iframe") ? element.contentDocument : element.shadowRoot;
    if (root) this.roots.push(root);
    const isShut = is(element, "details") && !element.open;
    for (const child of childrenOf(element)) {
      if (isShut && !is(child, "summary")) continue;
      if (isElement(child)) this.visit(child, into);
      else if (child.nodeType === Node.TEXT_NODE && style.visibility === "visible") {
        into.addText(child.nodeValue ?? "", element);
      }
    }
  }

  private inside(element: Element, style: CSSStyleDeclaration): PageNode[] {
    const siblings = new Siblings();
    this.visitChildren(element, style, siblings);
    return siblings.endLine();
  }

  /** A label's text is its control's name already. A styled checkbox is a label whose control is out of sight. */
  private labelled(label: Element, control: HTMLElement, style: CSSStyleDeclaration): PageNode[] {
    const nodes = this.inside(label, style);
    const role = roleOf(control, styleOf(control));
    if (!role || nodes.length === 0) return nodes;
    const node = describe(control, role, this.passwords);
    const rest = nodes.filter((inner) => !repeats(inner, node.name));
    if (isRendered(control)) return rest;
    return is(control, "input") && !isField(control) ? [node, ...rest] : nodes;
  }

  private nodesOf(element: Element, role: string, style: CSSStyleDeclaration): PageNode[] {
    const node = describe(element, role, this.passwords);
    if (isField(element) || is(element, "select") || role === "textbox" || role === "progressbar") return [node];
    const inside = this.inside(element, style);
    const saysItsText = CONTROLS.has(role) || role === "heading" || role === "tooltip";
    const said = `${node.name} ${node.value ?? ""}`;
    const children = inside.filter((child) =>
      saysItsText ? !repeats(child, said) : child.role !== "text" || child.name !== node.name,
    );
    if (role === "row") return [asRow(node, children)];
    if (node.name) return [{ ...node, children }];
    if (role === "group" || role === "figure" || role === "form" || role === "img") {
      return node.states?.includes("clickable") ? [{ ...node, children }] : children;
    }
    // Libraries listen for clicks on the boxes around fields and dialogs.
    const isOwn = ({ role }: PageNode) => role === "text" || role === "heading" || role === "img";
    if (role === "clickable" && children.length > 0 && !children.some(isOwn)) return children;
    if (children.length === 0 && !CONTROLS.has(role) && !SHOWN_EMPTY.includes(role)) return [];
    const firstOther = children.findIndex((child) => child.role !== "text");
    const texts = NAMED_BY_TEXT.includes(role) ? children.splice(0, firstOther < 0 ? Infinity : firstOther) : [];
    // An item that is only a link needs no line of its own.
    if (role === "listitem" && texts.length === 0 && children.length === 1 && !node.states?.length) return children;
    return [{ ...node, name: texts.map(({ name }) => name).join(" "), children }];
  }
}

function repeats({ role, name, children }: PageNode, said: string): boolean {
  return ["text", "img", "clickable"].includes(role) && children.length === 0 && said.includes(name);
}

/** One line for the text of all its cells. A cell keeps a line only where it has a state. */
function asRow(row: PageNode, cells: PageNode[]): PageNode {
  const isCell = ({ role }: PageNode) => /cell$|header$/.test(role);
  const texts = cells.filter(isCell).map(({ name }) => name);
  const children = cells.flatMap((cell) => (isCell(cell) && !cell.states?.length ? cell.children : [cell]));
  return { ...row, name: row.name || texts.join(" | ").replace(/^[ |]+|[ |]+$/g, ""), children };
}

/** As a shut accordion is. */
function isCollapsed(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.getPropertyValue("content-visibility") === "hidden") return true;
  const clips = style.overflowY !== "visible" && !/^(inline|contents)$/.test(style.display);
  // What is fixed or absolute inside it may still show, as it does in a body with no height.
  return clips && element.clientHeight === 0 && !is(element, "body") && style.position !== "fixed" && !escapes(element);
}

function escapes(element: Element): boolean {
  return Array.from(element.children).some((child) => /fixed|absolute/.test(styleOf(child).position));
}

/** The page does not say in which order its dialogs opened, but only the top one can have the focus. */
function topModal({ ownerDocument }: Element): Element | undefined {
  const modals = Array.from(ownerDocument.querySelectorAll("dialog:modal")).reverse();
  return modals.find((modal) => modal.contains(ownerDocument.activeElement)) ?? modals[0];
}
