// A tap, offered to the views by the rules of React Native's responder system.
import { refusal } from "../refusal";
import { fabric, sleep, ViewEvent } from "./events";
import { isChecked, isControl, isDisabled, isNativeButton } from "./traits";
import { isScroller, isSwitch, outwards, type View } from "./views";

/** The view that a finger on this one touches, once `pointerEvents` has had its say. */
function touched(view: View): View | undefined {
  let hit: View | undefined = view;
  for (const at of outwards(view)) {
    const rule = at.style.pointerEvents ?? at.props.pointerEvents;
    if (rule === "none") hit = at.parent;
    if (rule === "box-only") hit = at;
  }
  return hit;
}

const controlAt = (view: View | undefined): View | undefined => view && outwards(view).find(isControl);

export const isTouchable = (view: View): boolean => touched(view) === view;

export function tapObstacle(view: View): string | undefined {
  const control = controlAt(touched(view));
  if (isDisabled(view) || (control && isDisabled(control))) return "is disabled";
  if (!control && controlAt(view)) return "takes no touches, because of pointerEvents";
  return undefined;
}

/** Gives a note if the touch went to another view than the one it was meant for. */
export async function tap(view: View): Promise<string | undefined> {
  if (view.props.onHeaderBackButtonClicked) return void new ViewEvent(view).sendTo(view, "onHeaderBackButtonClicked");
  const hit = touched(view);
  const control = controlAt(hit);
  if (!hit || (!control && !outwards(hit).some(hearsTouches))) {
    throw refusal("nothing there listens for a touch in JavaScript");
  }
  if (control && isNativeButton(control)) {
    throw refusal("its target is a button of Gesture Handler's, which only a real touch can press");
  }
  if (control && isSwitch(control)) {
    return void new ViewEvent(control, { value: !isChecked(control) }).propagate("onChange");
  }
  let responder = await touch(hit);
  // A ScrollView takes the first tap to put the keyboard away.
  if (control && responder && isScroller(responder)) responder = await touch(hit);
  return control && responder !== controlAt(view) ? "A view around the target took the touch." : undefined;
}

const hearsTouches = (view: View): boolean => !isScroller(view) && !!(view.props.onTouchStart ?? view.props.onTouchEnd);

/** One finger goes down in the middle of the view, and up. Gives the view that became the responder. */
async function touch(view: View): Promise<View | undefined> {
  let place = { locationX: 0, locationY: 0, pageX: 0, pageY: 0 };
  // Fabric answers at once.
  fabric().measure(view.node, (...[, , width = 0, height = 0, left = 0, top = 0]: number[]) => {
    place = { locationX: width / 2, locationY: height / 2, pageX: left + width / 2, pageY: top + height / 2 };
  });
  const down = () => touchEvent(view, place, true);
  const up = () => touchEvent(view, place, false);
  const responder = down().propagate("onStartShouldSetResponder", Boolean);
  if (responder) for (const name of ["onResponderGrant", "onResponderStart"]) down().sendTo(responder, name);
  down().propagate("onTouchStart");
  await sleep();
  if (responder) for (const name of ["onResponderEnd", "onResponderRelease"]) up().sendTo(responder, name);
  up().propagate("onTouchEnd");
  return responder;
}

function touchEvent(view: View, place: { pageX: number; pageY: number }, isDown: boolean): ViewEvent {
  const timestamp = performance.now();
  const finger = { ...place, identifier: 0, target: view.handle.nativeTag, timestamp };
  // PanResponder reads this record of where each finger has been.
  const record: Record<string, unknown> = { touchActive: isDown };
  for (const when of ["start", "previous", "current"]) {
    record[`${when}PageX`] = place.pageX;
    record[`${when}PageY`] = place.pageY;
    record[`${when}TimeStamp`] = timestamp;
  }
  return new ViewEvent(
    view,
    { ...finger, touches: isDown ? [finger] : [], changedTouches: [finger] },
    {
      touchBank: [record],
      numberActiveTouches: Number(isDown),
      indexOfSingleActiveTouch: 0,
      mostRecentTimeStamp: timestamp,
    },
  );
}
