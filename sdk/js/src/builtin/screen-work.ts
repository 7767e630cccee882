// The part of `screen` and `act` that is the same on every host, and is loaded with the host's driver.
import type { BuiltinContext } from "../core/calls";
import type { JsonObject } from "../core/json";
import type { Driver } from "./driver";
import { show, type Narrowing } from "./show";
import { act } from "./step-loop";

export interface ScreenWork {
  show(narrowing: Narrowing, notes: string[]): object;
  act(steps: JsonObject[], context: BuiltinContext): Promise<object>;
}

export function workWith(driver: Driver): ScreenWork {
  // There is one pointer and one focus, so calls take turns.
  let last: Promise<unknown> = Promise.resolve();
  return {
    show: (narrowing, notes) => show(driver, narrowing, notes),
    act(steps, context) {
      const answer = last.then(() => act(driver, steps, context));
      last = answer.catch(() => undefined);
      return answer;
    },
  };
}
