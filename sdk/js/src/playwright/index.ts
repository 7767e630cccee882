import { test as base, type Page, type TestType } from "@playwright/test";
import type { Client } from "../client/index";
import { DEFAULT_WAIT_TIMEOUT_MS } from "../client/retrying";
import { printable } from "../core/text";
import { isTurnedOff, putInUse, requireTurnedOn } from "../node/state-dir";
import { attachHtmlReport } from "./html-report";
import { PageSession } from "./page-session";

export { expect } from "@playwright/test";

/** Spelt out, since the package is built where Playwright is not installed. */
type Test = typeof base extends TestType<infer Own, infer Workers> ? TestType<Own & Fixtures, Workers> : never;
type Fixtures = {
  appductPage: Client;
  /** Whether an uncaught error or an unhandled rejection in the page fails the test. Default: false. */
  appductFailOnUncaught: boolean;
};

const sessions = new WeakMap<Page, PageSession>();

function requireNone(uncaught: Error[]): void {
  const [first] = uncaught;
  if (!first) return;
  throw new Error(`The page had ${uncaught.length} uncaught error(s). The first: ${printable(first.message)}`, {
    cause: first,
  });
}

/** Playwright's `test`, whose fixture `appductPage` is the client of the test's own `page`. */
export const test: Test = base.extend<Fixtures, { appductStateDir: void }>({
  appductStateDir: [
    // Playwright reads a fixture's needs from this pattern.
    // eslint-disable-next-line no-empty-pattern
    ({}, use) => use(putInUse()),
    { scope: "worker", auto: true, box: true },
  ],

  appductFailOnUncaught: [false, { option: true }],

  // Not in `appductPage`, since a hook or another fixture may open the app before a test asks for that.
  page: async ({ page, appductFailOnUncaught }, use, testInfo) => {
    const uncaught: Error[] = [];
    // Playwright's own signal works in a page that does not call `observe()`.
    if (appductFailOnUncaught) page.on("pageerror", (error) => uncaught.push(error));
    if (isTurnedOff()) return use(page).then(() => requireNone(uncaught));
    // A wait that runs out says what came instead, and so must end before the test does.
    const waitTimeoutMs = Math.min(Math.ceil(testInfo.timeout / 2) || Infinity, DEFAULT_WAIT_TIMEOUT_MS);
    const session = new PageSession(page, testInfo.config.rootDir, waitTimeoutMs);
    await session.begin();
    sessions.set(page, session);
    await use(page);
    try {
      // An error of the test's last step is still on its way.
      if (appductFailOnUncaught) await session.lastLook();
      if ((testInfo.status !== testInfo.expectedStatus || uncaught.length > 0) && session.wasAsked) {
        await testInfo.attach("appduct timeline", {
          body: await session.describeTimeline(),
          contentType: "text/plain",
        });
        await attachHtmlReport(testInfo, session.alias);
      }
      requireNone(uncaught);
    } finally {
      await session.end();
    }
  },

  appductPage: async ({ page }, use) => {
    requireTurnedOn();
    const session = sessions.get(page);
    if (!session)
      throw new Error("The fixture `appductPage` needs Playwright's own `page`, which another fixture has replaced.");
    await use(session.newClient());
  },
});
