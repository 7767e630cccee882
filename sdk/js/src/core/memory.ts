import type { AppductError, SessionStorage } from "../types";
import { failure, messageOf } from "./errors";
import { parseObject } from "./json";
import { parseLink, type Link } from "./link";
import type { Instance } from "./run";
import type { Ticket } from "./source";
import { isText } from "./text";

// `appduct doctor` looks for this text. As a key that is in use, no minifier can remove it.
export const SESSION_KEY = "appduct-js-live-core:session";
export const INSTANCE_KEY = "appduct:instance";
const LAUNCH_LINK_KEY = "appduct:launch-link";

/** What outlives a reload, where the host or the app gives a storage. */
export class Memory {
  constructor(
    public storage: SessionStorage | undefined,
    private readonly report: (error: AppductError) => void,
  ) {}

  saveSession(link: string, ticket: Ticket): void {
    void this.use((storage) => storage.setItem(SESSION_KEY, JSON.stringify({ link, ...ticket })));
  }

  forgetSession(): void {
    void this.use((storage) => storage.removeItem(SESSION_KEY));
  }

  async loadSession(): Promise<{ link: Link; ticket: Ticket } | undefined> {
    const saved = parseObject((await this.use((storage) => storage.getItem(SESSION_KEY))) ?? "");
    const { sessionId, resumeToken, graceMs } = saved ?? {};
    if (!isText(resumeToken, 128) || typeof graceMs !== "number") return undefined;
    try {
      const link = parseLink(saved?.link);
      // Version 0.1.0 stored no id, since a session then always had its link's.
      return { link, ticket: { sessionId: isText(sessionId, 128) ? sessionId : link.sessionId, resumeToken, graceMs } };
    } catch {
      return undefined;
    }
  }

  /** Undefined with no storage, or one that fails. */
  async loadInstance(newId: () => string): Promise<Instance | undefined> {
    let id = await this.use(async (storage) => {
      const stored = await storage.getItem(INSTANCE_KEY);
      if (isText(stored, 128)) return stored;
      const made = newId();
      await storage.setItem(INSTANCE_KEY, made);
      return made;
    });
    if (id === undefined) return undefined;
    const replace = (next: string) => void this.use((storage) => storage.setItem(INSTANCE_KEY, (id = next)));
    return { id: () => id, replace, keep: () => id && replace(id) };
  }

  /** React Native gives the link that launched the app again after every reload, when it is long spent. */
  async isSpentLaunchLink(link: string): Promise<boolean> {
    return (await this.use((storage) => storage.getItem(LAUNCH_LINK_KEY))) === link;
  }

  spendLaunchLink(link: string): void {
    void this.use((storage) => storage.setItem(LAUNCH_LINK_KEY, link));
  }

  private async use<T>(action: (storage: SessionStorage) => T): Promise<Awaited<T> | undefined> {
    try {
      return this.storage && (await action(this.storage));
    } catch (thrown) {
      // Not at once, so that no listener runs in the middle of a change of session.
      await Promise.resolve();
      this.report(failure("storage_failed", `The session will not outlive a reload: ${messageOf(thrown)}`));
      return undefined;
    }
  }
}
