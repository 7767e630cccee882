import type { PendingRequests } from "../../observe/pending";
import type { Driver } from "../driver";
import { NativeHands } from "./hands";
import { Sight } from "./look";
import { isSecret } from "./traits";
import { allIn, textOfField, type Handle } from "./views";

export function nativeDriver(pending: PendingRequests): Driver<Handle> {
  let latest: Sight;
  const typed = new Set<string>();
  return {
    look: () => ({ nodes: (latest = new Sight()).nodes }),
    // A testID, with or without the # that a selector would have.
    query(selector, within) {
      const scope = new Set(within ? allIn([latest.viewOf(within)]) : latest.shown);
      return latest.shown
        .filter(
          (view) => scope.has(view) && [selector, selector.replace(/^#/, "")].includes(view.props.testID as string),
        )
        .map((view) => latest.nodeOf(view));
    },
    secrets: () => [...Array.from(typed), ...latest.everyView.filter((view) => isSecret(view)).map(textOfField)],
    begin: () => new NativeHands({ latest: () => latest, hide: (secret) => typed.add(secret) }, pending),
  };
}
