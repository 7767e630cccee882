// What `screen` and `act` need from a host. `Handle` is the host's own thing, such as an element.
import type { OutlineNode } from "./outline";
import type { Step } from "./steps";

export interface View<Handle = unknown> {
  readonly url?: string | undefined;
  readonly title?: string | undefined;
  readonly nodes: OutlineNode<Handle>[];
  /** Whether a dialog or a menu shuts off the rest of the screen, which `nodes` then leaves out. */
  readonly isModal?: boolean | undefined;
}

export interface Driver<Handle = unknown> {
  look(): View<Handle>;
  /** What a selector of the host's own, such as CSS, finds on the screen. Empty for text that is no selector. */
  query?(selector: string, within?: Handle): OutlineNode<Handle>[];
  /** The passwords that are in fields now, or were typed by a step. No answer holds them, wherever the app shows them. */
  secrets?(): string[];
  /** Resolves, within a bound, once an app that has just started has something to show. */
  whenLoaded?(): Promise<void>;
  /** Begins one call of `act`. `leaving` must hear at once of a new page, with its address if that is known. */
  begin(leaving: (destination: string | undefined) => void): Hands<Handle>;
}

/** Works the screen, and watches what follows, for one call of `act`. */
export interface Hands<Handle = unknown> {
  /** Why the step cannot be done now, as in "is disabled". The step is tried again until its time is up. */
  obstacle(step: Step, node: OutlineNode<Handle>): string | undefined;
  /** Resolves once the app has rendered what it does at once. Throws a `refusal` for what no waiting would mend. */
  perform(step: Step, node: OutlineNode<Handle> | undefined): Promise<void>;
  /** Resolves when the screen may have changed, and after `ms` at the latest. */
  pause(ms: number): Promise<void>;
  /** Resolves, within a bound, once what the steps began is over. */
  settle(): Promise<void>;
  /** Stops watching. Gives what the answer should say beside the changes, such as that a request is still pending. */
  end(): string[];
}
