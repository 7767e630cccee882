import type { AnyTool } from "../core/calls";
import type { Observer } from "../observe/observer";
import type { ScreenWork } from "./screen-work";

/** What the built-in tools of one app share. */
export interface App {
  readonly observer: Observer;
  /** Each gives a line that `screen` must say, such as that a mock is on, or undefined while it has nothing to say. */
  readonly notes: (() => string | undefined)[];
  /** Gives `workWith` the host's driver, the same one each time. Absent where there is no screen, as in a worker. */
  readonly loadScreen?: (() => Promise<ScreenWork>) | undefined;
}

/**
 * Runs once, when the app begins to be observed, and gives undefined where the tool makes no sense. Whatever only the
 * handler needs belongs behind an `import()`, which a page then loads on first use.
 */
export type Builtin = (app: App) => AnyTool | undefined;
