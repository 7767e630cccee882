// One of the inspector's own calls: following it, and showing what came of it.

import { actParts } from "./act.js";
import { h, jsonBlock, notice, part } from "./dom.js";
import { exchangeParts } from "./requests.js";
import { digestPart } from "./row-detail.js";
import { ask } from "./server.js";
import { sleep } from "./state.js";
import { printable } from "./text.js";

const POLL_MS = 100;

/** Tells `take` of the call until it is over, or `take` returns false.
 * @param {string} tag @param {(call: OwnCall) => boolean} take */
export async function watchCall(tag, take) {
  for (;;) {
    const call = await ask("call.find", { tag });
    if (!take(call) || call.isOver) return call;
    await sleep(POLL_MS);
  }
}

/** @param {OwnCall} call @returns {Child[]} */
export function callOutcome({ name, args, result, event, error, hint, problems, hasGap }) {
  return [
    error && notice(error.type === "tool_cancelled" ? "warn" : "bad", error.message),
    hint && notice("warn", hint),
    hasGap && notice("warn", "Some events were lost during the wait, so an earlier match may have been missed."),
    ...actParts({ name, args, result, error }),
    ...exchangeParts({ name, result }),
    result && part("Result", jsonBlock("the result", result)),
    event &&
      part(
        "Event",
        h("p", { class: "mono" }, printable(event.name)),
        event.payloadError
          ? notice("bad", event.payloadError)
          : event.payload && jsonBlock("the payload", event.payload),
      ),
    digestPart(problems),
    error?.details && !result && part("Details", jsonBlock("the details", error.details)),
  ];
}
