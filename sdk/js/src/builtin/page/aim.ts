// Where a pointer would land on an element, as a person's would.
import { ancestry, isRendered, styleOf, windowOf } from "./dom";

/** Parts of an element's box, the middle first. A badge or a sticky header may cover some of it. */
const SPOTS = [
  [0.5, 0.5],
  [0.2, 0.2],
  [0.8, 0.8],
  [0.2, 0.8],
  [0.8, 0.2],
] as const;

export interface Spot {
  /** The topmost element there, which gets the events. */
  readonly hit: Element;
  readonly clientX: number;
  readonly clientY: number;
}

/** Where nothing can be reached, `cover` is what is in the way, if anything. */
export type Aim = Spot | { readonly cover: Element | undefined };

/** Scrolls the element into view if it must. */
export function aim(element: Element): Aim {
  const labels = Array.from((element as HTMLInputElement).labels ?? []);
  const ways = (isDrawnOver(element) ? [...labels, element] : [element, ...labels]).flatMap(boxesOf);
  let first: Aim | undefined;
  for (const way of ways) {
    let found = probe(way, element, SPOTS.slice(0, 1));
    if ("cover" in found) {
      way.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
      found = probe(way, element, SPOTS);
    }
    if ("hit" in found) return found;
    first ??= found;
  }
  return first ?? { cover: undefined };
}

/** An element with `display: contents` has no box of its own. */
function boxesOf(element: Element): Element[] {
  if (styleOf(element).display !== "contents") return isRendered(element) ? [element] : [];
  return ancestry(element).filter(isRendered).slice(0, 1);
}

function probe(way: Element, element: Element, spots: readonly (readonly [number, number])[]): Aim {
  const view = windowOf(way);
  let cover: Element | undefined;
  for (const box of Array.from(way.getClientRects()).slice(0, 3)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [right, bottom] = [Math.min(box.right, view.innerWidth), Math.min(box.bottom, view.innerHeight)];
    if (left > right || top > bottom) continue;
    for (const [across, down] of spots) {
      const [clientX, clientY] = [left + (right - left) * across, top + (bottom - top) * down];
      const hit = elementAt(way.ownerDocument, clientX, clientY);
      const above = coverOfFrame(view, clientX, clientY);
      if (hit && !above && reaches(hit, way, element)) return { hit, clientX, clientY };
      const widget = way.parentElement?.parentElement;
      const isItsDrawing = hit && !above && isDrawnOver(way) && widget?.contains(hit) && !widget.matches("html, body");
      if (isItsDrawing) return { hit: way, clientX, clientY };
      cover ??= above ?? hit;
    }
  }
  return { cover };
}

function reaches(hit: Element, way: Element, element: Element): boolean {
  const around = ancestry(hit);
  if (around.includes(way) || around.some((at) => (at as HTMLLabelElement).control === element)) return true;
  // Text that takes no pointer events leaves them to what it is in. A control that takes none is meant not to work.
  const isControl = way.matches("a, button, input, select, textarea, [role]");
  return !isControl && ancestry(way).includes(hit) && !hit.matches("html, body");
}

/** A styled slider, rating or combobox shrinks or clips its real input, and draws its own look over it. */
function isDrawnOver(element: Element): boolean {
  if (element.localName !== "input") return false;
  const style = styleOf(element);
  return element.clientWidth < 8 || style.clipPath !== "none" || style.getPropertyValue("clip") !== "auto";
}

export function elementAt(owner: Document, x: number, y: number): Element | undefined {
  let hit = owner.elementFromPoint(x, y) ?? undefined;
  while (hit?.shadowRoot) {
    const root = hit.shadowRoot;
    // Over slotted text the first is the host again.
    const inner = root.elementsFromPoint(x, y).find((element) => element.getRootNode() === root);
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

function coverOfFrame(view: Window, x: number, y: number): Element | undefined {
  const frame = view === window ? null : view.frameElement;
  if (!frame) return undefined;
  const { left, top } = frame.getBoundingClientRect();
  const [outerX, outerY] = [x + left + frame.clientLeft, y + top + frame.clientTop];
  const hit = elementAt(frame.ownerDocument, outerX, outerY);
  if (hit !== frame) return hit ?? frame.ownerDocument.documentElement;
  return coverOfFrame(windowOf(frame), outerX, outerY);
}
