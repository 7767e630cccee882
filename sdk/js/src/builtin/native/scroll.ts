// The native view does the scrolling, and tells the app of it as it does after a swipe.
import type { ScrollView } from "react-native";
import { refusal } from "../refusal";
import { fabric } from "./events";
import { isScroller, outwards, type View } from "./views";

/** The part of its own length that a scroller moves by, so that no row is skipped. */
const PAGE = 0.8;
const OPPOSITES: Record<string, string> = { up: "down", down: "up", left: "right", right: "left" };

type Scroller = ScrollView & Pick<Element, `scroll${"Top" | "Left"}` | `${"scroll" | "client"}${"Height" | "Width"}`>;

const scrollerOf = (view: View): Scroller => view.handle.publicInstance as Scroller;
const canScroll = (view: View): boolean => isScroller(view) && view.props.scrollEnabled !== false;

function measure(view: View): { offset: number; length: number; content: number } {
  const { scrollLeft, scrollTop, clientWidth, clientHeight, scrollWidth, scrollHeight } = scrollerOf(view);
  if (scrollTop === undefined) throw refusal("a scroll in a direction needs React Native 0.82 or later");
  return view.props.horizontal
    ? { offset: scrollLeft, length: clientWidth, content: scrollWidth }
    : { offset: scrollTop, length: clientHeight, content: scrollHeight };
}

function moveTo(view: View, offset: number): void {
  scrollerOf(view).scrollTo({ [view.props.horizontal ? "x" : "y"]: offset, animated: false });
}

/** Scrolls the first of the views that has somewhere to go that way. Gives a note if none has. */
export function scroll(views: View[], direction: string): string | undefined {
  const isSideways = direction === "left" || direction === "right";
  const scrollers = views.filter((view) => canScroll(view) && !!view.props.horizontal === isSideways);
  if (scrollers.length === 0) throw refusal("nothing there scrolls that way");
  for (const view of scrollers) {
    const { offset, length, content } = measure(view);
    const way = { top: "up", bottom: "down" }[direction] ?? direction;
    const isForward = ["down", "right"].includes(view.props.inverted ? OPPOSITES[way]! : way);
    const distance = way === direction ? length * PAGE : Infinity;
    const wanted = Math.max(0, Math.min(offset + (isForward ? distance : -distance), content - length));
    if (Math.abs(wanted - offset) >= 1) return void moveTo(view, wanted);
  }
  return "It scrolls no further that way.";
}

export function scrollIntoView(view: View): void {
  // A scroller's child holds all its content.
  for (const content of outwards(view).slice(1)) {
    const scroller = content.parent;
    if (!scroller || !canScroll(scroller)) continue;
    const move = (x: number, y: number) => moveTo(scroller, scroller.props.horizontal ? x : y);
    fabric().measureLayout(view.node, content.node, () => undefined, move);
  }
}
