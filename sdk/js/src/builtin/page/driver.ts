// The page's `screen` and `act`. This file and what it imports load on their first use.
import { LINK_IN_FRAGMENT } from "../../core/link";
import { safely } from "../../observe/hooks";
import type { PendingRequests } from "../../observe/pending";
import type { Driver } from "../driver";
import { workWith, type ScreenWork } from "../screen-work";
import { Alarms } from "./alarms";
import { isRendered } from "./dom";
import { PageHands } from "./hands";
import { Passwords } from "./passwords";
import { Pointer } from "./pointer";
import { readElement, readPage, type Reading } from "./read";

/** A page this young may still be fetching what it will show. */
const YOUNG_MS = 5000;
const LONGEST_LOAD_MS = 1500;
const LOOK_AGAIN_MS = 15;
const MAX_SELECTED = 200;

export function workOnPage(pending: PendingRequests): ScreenWork {
  const [passwords, pointer] = [new Passwords(), new Pointer()];
  let roots: Reading["roots"] = [document];
  let hasLoaded = false;

  const driver: Driver<Element> = {
    look() {
      const { nodes, isModal, roots: found } = readPage(passwords);
      roots = found;
      return { url: location.href.replace(LINK_IN_FRAGMENT, ""), title: document.title, nodes, isModal };
    },
    query(selector, within) {
      const scopes = within ? [within.shadowRoot ?? (within as HTMLIFrameElement).contentDocument ?? within] : roots;
      const found = scopes.flatMap((scope) => safely(() => Array.from(scope.querySelectorAll(selector))) ?? []);
      return found
        .filter(isRendered)
        .slice(0, MAX_SELECTED)
        .map((element) => readElement(element, passwords));
    },
    secrets: () => passwords.list(),
    async whenLoaded() {
      if (hasLoaded || performance.now() > YOUNG_MS) return;
      const [alarms, dueAt] = [new Alarms(), performance.now() + LONGEST_LOAD_MS];
      const isBusy = () => pending.list().length > 0 || driver.look().nodes.length === 0;
      // The second calm look leaves time to render the last answer.
      for (let calm = isBusy() ? 0 : 2; calm < 2 && performance.now() < dueAt; calm = isBusy() ? 0 : calm + 1) {
        await new Promise<void>((resolve) => alarms.after(LOOK_AGAIN_MS, resolve));
      }
      alarms.stop();
      hasLoaded = true;
    },
    begin: (leaving) => new PageHands({ driver, pending, passwords, pointer, roots: () => roots }, leaving),
  };
  return workWith(driver);
}
