// Watches the page for the length of one call, to know when it has settled.
import { abridge } from "../../core/text";
import type { PendingRequests } from "../../observe/pending";
import { Alarms } from "./alarms";
import { finishIfUnseen, LONGEST_ANIMATION_MS, transitions } from "./animations";
import { nextTask } from "./dom";
import { Work } from "./work";

const LONGEST_SETTLE_MS = 3000;
/** How long changes that nothing explains are followed, on a page that never stops changing. */
const LONGEST_CHURN_MS = 120;
/** An answer may come by a way that cannot be seen, such as a socket, a worker or a module that is loading. */
const PATIENCE_MS = { forAnyChange: 100, forNewRoute: 500 };
const QUIET_MS = 8;
/** A hidden tab's frames come from a timer of 16 ms, and a transition may wait for two. */
const HIDDEN_QUIET_MS = 40;
/** A value or a style can change with no mutation. */
const LOOK_AGAIN_MS = 50;
const MUTATIONS = { subtree: true, childList: true, attributes: true, characterData: true };

export class Watch {
  readonly work: Work;
  private readonly alarms = new Alarms();
  private readonly mutations = new MutationObserver((records) => this.noteMutations(records));
  private readonly sleepers = new Set<() => void>();
  private readonly listening = new AbortController();
  private mutationCount = 0;
  private destination: string | undefined;
  /** The path at the last change of content. */
  private shownPath = location.pathname;

  constructor(pending: PendingRequests, leaving: (destination: string | undefined) => void) {
    this.work = new Work(pending, this.alarms, () => this.wake());
    const { signal } = this.listening;
    const onNavigate = (event: Event) => {
      this.destination = (event as Event & { destination: { url: string } }).destination.url;
    };
    (window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", onNavigate, { signal });
    addEventListener("beforeunload", () => leaving(this.destination), { signal });
  }

  get signal(): AbortSignal {
    return this.listening.signal;
  }

  follow(root: Node): void {
    this.mutations.observe(root, MUTATIONS);
  }

  /** For where the browser has no Navigation API. */
  expect(destination: string): void {
    this.destination = destination;
  }

  sleep(ms: number): Promise<void> {
    return new Promise((resolve) => this.alarms.after(ms, resolve));
  }

  /** Lets the app render what it does at once. React takes a task to render, and another for its effects. */
  async flush(): Promise<void> {
    for (let tasks = 0; tasks < 3; tasks++) await nextTask();
    if (finishIfUnseen()) await nextTask();
  }

  async pause(ms: number): Promise<void> {
    finishIfUnseen();
    // A page that always changes must still get time to run.
    await this.sleep(Math.min(ms, QUIET_MS));
    await this.untilChange(Math.min(ms, LOOK_AGAIN_MS));
  }

  async settle(expectsChange: boolean): Promise<void> {
    const start = performance.now();
    const left = () => start + LONGEST_SETTLE_MS - performance.now();
    let churnStart = start;
    while (!this.signal.aborted && left() > 0) {
      if (!this.work.isDone) {
        await this.untilChange(left());
        churnStart = performance.now();
        continue;
      }
      const seen = this.mutationCount;
      await this.sleep(document.hidden ? HIDDEN_QUIET_MS : QUIET_MS);
      await this.flush();
      const now = performance.now();
      if (!this.work.isDone || (seen !== this.mutationCount && now - churnStart < LONGEST_CHURN_MS)) continue;
      const isUnanswered = expectsChange && this.mutationCount === 0 && this.work.requestCount === 0;
      const isRouting = this.shownPath !== location.pathname;
      const patience = isRouting ? PATIENCE_MS.forNewRoute : isUnanswered ? PATIENCE_MS.forAnyChange : 0;
      if (now < start + patience) await this.untilChange(Math.min(start + patience - now, LOOK_AGAIN_MS));
      else if (now < churnStart + LONGEST_ANIMATION_MS && transitions().length > 0) await this.sleep(QUIET_MS);
      else return;
    }
  }

  /** Gives what is worth saying of the requests that outlasted the call. */
  stop(): string[] {
    this.work.stop();
    this.alarms.stop();
    this.mutations.disconnect();
    this.listening.abort();
    this.wake();
    return Array.from(this.work.requests, ({ method, url }) => `${method} ${abridge(url, 120)} is still pending.`);
  }

  private untilChange(ms: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => (this.sleepers.delete(wake), cancel(), resolve());
      const cancel = this.alarms.after(ms, wake);
      this.sleepers.add(wake);
    });
  }

  private noteMutations(records: MutationRecord[]): void {
    this.mutationCount++;
    if (records.some(({ type }) => type !== "attributes")) this.shownPath = location.pathname;
    this.wake();
  }

  private wake(): void {
    for (const sleeper of Array.from(this.sleepers)) sleeper();
  }
}
