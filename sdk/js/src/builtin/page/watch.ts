// Watches the page for the length of one call, to know when it has settled.
import { abridge } from "../../core/text";
import type { PendingRequests } from "../../observe/pending";
import type { Disposer } from "../../types";
import { Alarms } from "./alarms";
import { nextTask } from "./dom";
import { Work } from "./work";

const LONGEST_SETTLE_MS = 3000;
/** How long changes that nothing explains are followed, on a page that never stops changing. */
const LONGEST_CHURN_MS = 120;
/** An answer may come by a way that cannot be seen, such as a socket, a worker or a module that is loading. */
const PATIENCE_MS = { forAnyChange: 100, forNewRoute: 500 };
const LONGEST_ANIMATION_MS = 600;
const QUIET_MS = 8;
/** A hidden tab's frames come from a timer of 16 ms, and a transition may wait for two. */
const HIDDEN_QUIET_MS = 40;
/** A value or a style can change with no mutation. */
const LOOK_AGAIN_MS = 50;
const MUTATIONS = { subtree: true, childList: true, attributes: true, characterData: true };

export class Watch {
  readonly work: Work;
  /** Set once the page is about to give way to another. It is empty where the browser does not say to which. */
  leavingFor: string | undefined;
  private readonly alarms = new Alarms();
  private readonly mutations = new MutationObserver((records) => this.noteMutations(records));
  private readonly sleepers = new Set<(isUrgent: boolean) => void>();
  private readonly listening = new AbortController();
  private mutationCount = 0;
  private destination = "";
  /** The path at the last change of content. */
  private shownPath = location.pathname;

  constructor(pending: PendingRequests) {
    this.work = new Work(pending, this.alarms, () => this.wake());
    const { signal } = this.listening;
    const onNavigate = (event: Event) => {
      this.destination = (event as Event & { destination: { url: string } }).destination.url;
    };
    (window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", onNavigate, { signal });
    const onLeave = () => {
      this.leavingFor = this.destination;
      this.wake(true);
    };
    addEventListener("beforeunload", onLeave, { signal });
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

  /** Ends early only if the page is leaving, when the answer must go before any other task runs. */
  sleep(ms: number): Promise<void> {
    return this.wait((done) => this.alarms.after(ms, done), false);
  }

  orLeaving(promise: Promise<unknown>): Promise<unknown> {
    let stop: Disposer | undefined;
    const leaving = this.wait((done) => void (stop = done), false);
    return Promise.race([promise, leaving]).finally(stop);
  }

  /** Lets the app render what it does at once. React takes a task to render, and another for its effects. */
  async flush(): Promise<void> {
    for (let tasks = 0; tasks < 3; tasks++) await this.orLeaving(nextTask());
  }

  async pause(ms: number): Promise<void> {
    // A page that always changes must still get time to run.
    await this.sleep(Math.min(ms, QUIET_MS));
    await this.untilChange(Math.min(ms, LOOK_AGAIN_MS));
  }

  async settle(expectsChange: boolean): Promise<void> {
    const start = performance.now();
    const left = () => start + LONGEST_SETTLE_MS - performance.now();
    let churnStart = start;
    while (this.leavingFor === undefined && left() > 0) {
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
      else if (now < churnStart + LONGEST_ANIMATION_MS && isAnimating()) await this.sleep(QUIET_MS);
      else return;
    }
  }

  /** Gives what is worth saying of the requests that outlasted the call. */
  stop(): string[] {
    this.work.stop();
    this.alarms.stop();
    this.mutations.disconnect();
    this.listening.abort();
    if (this.leavingFor !== undefined) return [];
    return Array.from(this.work.requests, ({ method, url }) => `${method} ${abridge(url, 120)} is still pending.`);
  }

  private untilChange(ms: number): Promise<void> {
    return this.wait((done) => this.alarms.after(ms, done), true);
  }

  private wait(begin: (done: () => void) => Disposer | void, endsOnChange: boolean): Promise<void> {
    if (this.leavingFor !== undefined) return Promise.resolve();
    return new Promise((resolve) => {
      const sleeper = (isUrgent: boolean) => {
        if (!isUrgent && !endsOnChange) return;
        this.sleepers.delete(sleeper);
        if (cancel) cancel();
        resolve();
      };
      const cancel = begin(() => sleeper(true));
      this.sleepers.add(sleeper);
    });
  }

  private noteMutations(records: MutationRecord[]): void {
    this.mutationCount++;
    if (records.some(({ type }) => type !== "attributes")) this.shownPath = location.pathname;
    this.wake();
  }

  private wake(isUrgent = false): void {
    for (const sleeper of Array.from(this.sleepers)) sleeper(isUrgent);
  }
}

/** Whether content is on its way in or out. A ripple has no text, and a colour changes nothing in an outline. */
function isAnimating(): boolean {
  if (document.hidden) return false;
  return document.getAnimations().some((animation) => {
    const effect = animation.effect as KeyframeEffect | null;
    const { target } = effect ?? {};
    if (animation.playState !== "running" || !target?.textContent?.trim() || target.matches("label, legend"))
      return false;
    const property = (animation as CSSTransition).transitionProperty as string | undefined;
    const endsSoon = Number(effect!.getComputedTiming().endTime) <= LONGEST_ANIMATION_MS;
    return (
      endsSoon &&
      !effect!.pseudoElement &&
      /opacity|transform|translate|scale|height|visibility/.test(property ?? "opacity")
    );
  });
}
