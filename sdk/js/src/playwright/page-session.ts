import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { Bookmarks } from "../client/bookmarks";
import { Channel, unlessAborted } from "../client/channel";
import { Client, type Subject } from "../client/client";
import { findSession, keepWaiting } from "../client/retrying";
import { TEST_LINK } from "../core/shared";
import { ControlError, hasType } from "../node/control-error";
import { FailureReport } from "./failure-report";

const LINK_TTL_SECONDS = 30;
const CONNECT_MS = 10_000;
/** A page that shows a dialog, or whose clock is paused, cannot say what it has delivered. */
const LONGEST_CATCH_UP_MS = 10_000;
const LONGEST_LAST_LOOK_MS = 2000;
const NEXT_DOCUMENT_MS = 20;

/** The session of one test's page. Each connection of the page takes a new link, which names this test as its app. */
export class PageSession implements Subject {
  readonly alias = `test-${randomBytes(6).toString("hex")}`;
  readonly bookmarks = new Bookmarks();
  sessionId: string | undefined;
  /** The fixture's own, since the test may close its client. */
  private readonly channel = new Channel();
  private readonly report = new FailureReport(this.channel);
  private readonly linkIds: Promise<string | undefined>[] = [];
  private readonly clients: Client[] = [];
  private isOver = false;

  constructor(
    private readonly page: Page,
    private readonly project: string,
    readonly waitTimeoutMs: number,
  ) {}

  /** Whether the page has ever tried to connect. */
  get wasAsked(): boolean {
    return this.linkIds.length > 0;
  }

  async begin(): Promise<void> {
    await Promise.all([this.page.exposeFunction(TEST_LINK, () => this.newLink()), this.report.begin()]);
  }

  newClient(): Client {
    const client = new Client(new Channel(), this);
    this.clients.push(client);
    return client;
  }

  /** It waits only briefly for the page, and so can report on one that is stuck or never connected. */
  lastLook(): Promise<void> {
    return this.catchUp(undefined, LONGEST_LAST_LOOK_MS);
  }

  async describeTimeline(): Promise<string> {
    await this.lastLook();
    return this.report.describe(this.alias);
  }

  async find(signal?: AbortSignal): Promise<string> {
    this.sessionId ??= (await this.firstConnection(signal)).sessionId;
    return this.sessionId;
  }

  async catchUp(signal?: AbortSignal, longestMs = LONGEST_CATCH_UP_MS): Promise<void> {
    const timer = new AbortController();
    try {
      const timeUp = () => sleep(longestMs, undefined, { signal: timer.signal });
      await unlessAborted(() => Promise.race([this.askPage(timer.signal), timeUp()]), signal);
    } finally {
      timer.abort();
    }
  }

  /** A link's id stands for the session that it was spent on, so this leaves neither behind. */
  async end(): Promise<void> {
    this.isOver = true;
    for (const client of this.clients) client.close();
    for (const selector of await Promise.all(this.linkIds)) {
      // Most are gone with the first. With no daemon there is nothing to end, and no cause to fail the test.
      if (selector)
        await this.channel.request("sessions.revoke", { selector }, { start: false }).catch(() => undefined);
    }
    this.channel.close();
  }

  private async newLink(): Promise<string> {
    if (this.isOver) throw new Error("The test is over.");
    const { alias, project } = this;
    const params = { transport: "web", ttlSeconds: LINK_TTL_SECONDS, alias, app: { project, name: alias } } as const;
    // A page that is only dialling again must not undo a `daemon stop`.
    const link = this.channel.request("link.create", params, { start: !this.wasAsked });
    this.linkIds.push(
      link.then(
        ({ sessionId }) => sessionId,
        () => undefined,
      ),
    );
    return (await link).deepLinkPayload;
  }

  private async firstConnection(signal?: AbortSignal): Promise<{ sessionId: string }> {
    try {
      // A page that has come and gone would never be ready.
      return await findSession(this.channel, this.alias, signal);
    } catch (error) {
      if (!hasType(error, "unknown_session")) throw error;
    }
    const timeoutMs = Math.min(CONNECT_MS, this.waitTimeoutMs);
    try {
      const params = { selector: this.alias, mayBeNew: true, timeoutMs };
      return await keepWaiting(this.channel, "sessions.wait", params, { signal });
    } catch (error) {
      if (!hasType(error, "tool_timeout")) throw error;
      const cause = this.wasAsked
        ? "It tried: an origin other than localhost must be in the daemon's `webOrigins`, and a Content-Security-Policy must allow ws://127.0.0.1:*."
        : "No live SDK has started in it: open the app with page.goto, in a development build.";
      const message = `The test's page, at ${this.page.url()}, did not connect within ${timeoutMs} ms. ${cause}`;
      throw new ControlError("no_session", message);
    }
  }

  private async askPage(signal: AbortSignal): Promise<void> {
    while (!this.page.isClosed()) {
      try {
        await this.page.waitForLoadState("domcontentloaded");
        return await this.page.evaluate("window.__APPDUCT__?.delivered?.()");
      } catch {
        // The page navigated, and the next document has what this one never sent.
        await sleep(NEXT_DOCUMENT_MS, undefined, { signal });
      }
    }
  }
}
