// Calls a view's listeners as React does when the native side sends an event.
import { outwards, type View } from "./views";

/** React Native's binding to its native views. */
declare const nativeFabricUIManager: Record<
  "measure" | "measureInWindow" | "measureLayout" | "dispatchCommand",
  (node: unknown, ...rest: unknown[]) => void
>;

export const fabric = (): typeof nativeFabricUIManager => nativeFabricUIManager;

/** Long enough for React to render what an event changed, and for the native side to answer a command. */
const FRAME_MS = 20;

export const sleep = (ms = FRAME_MS): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

/** A view that nobody holds a ref to has no instance yet, and a Pressable measures whatever it is given. */
function instanceOf({ handle, node }: View): unknown {
  return (
    handle.publicInstance ?? {
      measure: (done: unknown) => fabric().measure(node, done),
      measureInWindow: (done: unknown) => fabric().measureInWindow(node, done),
    }
  );
}

export class ViewEvent {
  readonly timeStamp = Date.now();
  readonly target: unknown;
  readonly nativeEvent: object;
  currentTarget: unknown;
  /** TouchableOpacity reads the listener's name from this. */
  dispatchConfig = {};
  defaultPrevented = false;
  private isStopped = false;

  constructor(
    private readonly origin: View,
    fields: object = {},
    readonly touchHistory?: object,
  ) {
    this.target = instanceOf(origin);
    this.nativeEvent = { target: origin.handle.nativeTag, ...fields };
  }

  persist(): void {}
  preventDefault = (): void => void (this.defaultPrevented = true);
  isDefaultPrevented = (): boolean => this.defaultPrevented;
  stopPropagation = (): void => void (this.isStopped = true);
  isPropagationStopped = (): boolean => this.isStopped;

  /** Gives what the listener returns. What it throws is the app's own uncaught error, as after a real touch. */
  sendTo(view: View, name: string): unknown {
    const listener = view.handle.currentProps[name];
    if (typeof listener !== "function") return undefined;
    this.currentTarget = view === this.origin ? this.target : instanceOf(view);
    this.dispatchConfig = { registrationName: name };
    try {
      return (listener as (event: ViewEvent) => unknown)(this);
    } catch (thrown) {
      setTimeout(() => {
        throw thrown;
      });
      return undefined;
    }
  }

  /** Down from the root and up again, until a listener stops it. Gives the view whose listener's answer `isClaim`. */
  propagate(name: string, isClaim?: (answer: unknown) => boolean): View | undefined {
    const path = outwards(this.origin);
    const down = path.map((view) => [view, `${name}Capture`] as const).reverse();
    for (const [view, listener] of [...down, ...path.map((view) => [view, name] as const)]) {
      if (this.isStopped) break;
      const answer = this.sendTo(view, listener);
      if (isClaim?.(answer)) return view;
    }
    return undefined;
  }
}
