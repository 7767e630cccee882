// The part of `screen` and `act` that is the same on every host, and is loaded with the host's driver.
import type { BuiltinContext } from "../core/calls";
import type { JsonObject } from "../core/json";
import type { Driver } from "./driver";
import { show, type Narrowing } from "./show";
import { act } from "./step-loop";

export interface ScreenWork {
  show(narrowing: Narrowing, notes: string[]): Promise<object>;
  act(steps: JsonObject[], context: BuiltinContext): Promise<object>;
}

export function workWith(driver: Driver): ScreenWork {
  // There is one pointer and one focus, so calls take turns.
  let last: Promise<unknown> = Promise.resolve();
  return {
    async show(narrowing, notes) {
      await driver.whenLoaded?.();
      return show(driver, narrowing, notes);
    },
    act(steps, context) {
      const answer = last.then(() => driver.whenLoaded?.()).then(() => act(driver, steps, context));
      last = answer.catch(() => undefined);
      return answer;
    },
  };
}
