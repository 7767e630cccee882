import { test as base, type Page, type TestType } from "@playwright/test";
import type { Client } from "../client/index";
import { DEFAULT_WAIT_TIMEOUT_MS } from "../client/retrying";
import { isTurnedOff, putInUse, requireTurnedOn } from "../node/state-dir";
import { describeEvents, describeLogs } from "./failure-report";
import { PageSession } from "./page-session";

export { expect } from "@playwright/test";

/** Spelt out, since the package is built where Playwright is not installed. */
type Test = typeof base extends TestType<infer Own, infer Workers> ? TestType<Own & Fixtures, Workers> : never;
type Fixtures = { appductPage: Client };

const sessions = new WeakMap<Page, PageSession>();

/** Playwright's `test`, whose fixture `appductPage` is the client of the test's own `page`. */
export const test: Test = base.extend<Fixtures, { appductStateDir: void }>({
  appductStateDir: [
    // Playwright reads a fixture's needs from this pattern.
    // eslint-disable-next-line no-empty-pattern
    ({}, use) => use(putInUse()),
    { scope: "worker", auto: true, box: true },
  ],

  // Not in `appductPage`, since a hook or another fixture may open the app before a test asks for that.
  page: async ({ page }, use, testInfo) => {
    if (isTurnedOff()) return use(page);
    // A wait that runs out says what came instead, and so must end before the test does.
    const waitTimeoutMs = Math.min(Math.ceil(testInfo.timeout / 2) || Infinity, DEFAULT_WAIT_TIMEOUT_MS);
    const session = new PageSession(page, testInfo.config.rootDir, waitTimeoutMs);
    await session.begin();
    sessions.set(page, session);
    await use(page);
    try {
      if (testInfo.status !== testInfo.expectedStatus && session.wasAsked) {
        const client = await session.lastLook();
        await testInfo.attach("appduct events", { body: await describeEvents(client), contentType: "text/plain" });
        await testInfo.attach("appduct logs", { body: await describeLogs(client), contentType: "text/plain" });
      }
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
