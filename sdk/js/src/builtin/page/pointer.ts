import { elementAt, type Spot } from "./aim";
import { ancestry, fire, nextTask } from "./dom";
import { focus, focusableAround } from "./focus";

/** `setPointerCapture` throws for any id but the real mouse's. */
const MOUSE = { pointerId: navigator.userAgent.includes("Firefox/") ? 0 : 1, pointerType: "mouse", isPrimary: true };

/** Sends the events of a mouse. */
export class Pointer {
  /** What it is over, innermost first. */
  private over: Element[] = [];

  moveTo({ hit, clientX, clientY }: Spot): void {
    const [left, entered] = [this.over.filter((element) => element.isConnected), ancestry(hit)];
    const send = (target: Element, type: string, init: object = {}) => {
      const fields = { ...MOUSE, clientX, clientY, ...init };
      fire(target, "PointerEvent", `pointer${type}`, { ...fields, button: -1 });
      fire(target, "MouseEvent", `mouse${type}`, fields);
    };
    const alone = { bubbles: false, cancelable: false, composed: false };
    this.over = entered;
    if (left[0] !== hit) {
      if (left[0]) send(left[0], "out", { relatedTarget: hit });
      for (const at of left) if (!entered.includes(at)) send(at, "leave", { ...alone, relatedTarget: hit });
      send(hit, "over", { relatedTarget: left[0] });
      for (const at of [...entered].reverse()) {
        if (!left.includes(at)) send(at, "enter", { ...alone, relatedTarget: left[0] });
      }
    }
    send(hit, "move");
  }

  async click(spot: Spot): Promise<void> {
    const { clientX, clientY } = spot;
    const around = ancestry(spot.hit);
    // The app may render again between two events, and replace what was under the pointer.
    const target = () => (spot.hit.isConnected ? spot.hit : elementAt(spot.hit.ownerDocument, clientX, clientY));
    const send = (kind: string, type: string, init: object = {}, to = target()) =>
      to !== undefined && fire(to, kind, type, { ...MOUSE, clientX, clientY, detail: 1, ...init });
    this.moveTo(spot);
    await nextTask();
    const sendsMouse = send("PointerEvent", "pointerdown", { buttons: 1, pressure: 0.5 });
    if (sendsMouse && send("MouseEvent", "mousedown", { buttons: 1 })) focus(focusableAround(target() ?? spot.hit));
    await nextTask();
    send("PointerEvent", "pointerup");
    if (sendsMouse) send("MouseEvent", "mouseup");
    const clicked = around.find((element) => element.isConnected);
    if (clicked) send("PointerEvent", "click", {}, clicked);
  }
}
