import { ancestry, descendants, fire, isRendered, styleOf } from "./dom";

/** Of the height that shows, so that nothing is skipped. */
const PAGE = 0.9;

/** Scrolls what the element is or is in. With no element, the page, or else its largest part that scrolls. */
export function scroll(direction: string, element: Element | undefined): void {
  const isAcross = direction === "left" || direction === "right";
  const overflows = (at: Element) => (isAcross ? at.scrollWidth > at.clientWidth : at.scrollHeight > at.clientHeight);
  const scrolls = (at: Element) =>
    overflows(at) && /auto|scroll/.test(styleOf(at)[isAcross ? "overflowX" : "overflowY"]);
  const largestIn = (root: Element) =>
    descendants(root)
      .filter((at) => scrolls(at) && isRendered(at))
      .sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight)[0];
  const owner = element?.ownerDocument ?? document;
  const page = owner.scrollingElement ?? owner.documentElement;
  const part = element
    ? ((scrolls(element) ? element : largestIn(element)) ?? ancestry(element).find(scrolls))
    : overflows(page)
      ? page
      : largestIn(page);
  const scroller = part ?? page;
  const sign = ["up", "left", "top"].includes(direction) ? -1 : 1;
  const isToEnd = direction === "top" || direction === "bottom";
  const distance = isToEnd ? scroller.scrollHeight : PAGE * (isAcross ? scroller.clientWidth : scroller.clientHeight);
  scroller.scrollBy({ [isAcross ? "left" : "top"]: sign * distance, behavior: "instant" });
  // A hidden tab sends none.
  if (!document.hidden) return;
  if (scroller === page) owner.dispatchEvent(new Event("scroll", { bubbles: true }));
  else fire(scroller, "Event", "scroll", { bubbles: false, cancelable: false });
}
