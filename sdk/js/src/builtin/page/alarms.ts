import { safely } from "../../observe/hooks";
import type { Disposer } from "../../types";

const TIMER = "onmessage = ({ data: [id, ms] }) => setTimeout(() => postMessage(id), ms)";
// Taken before `act` watches the app's use of them.
const [setTimer, clearTimer] = [setTimeout.bind(window), clearTimeout.bind(window)];

/** Timers that a hidden tab does not slow down to one a second, since a worker keeps them there. */
export class Alarms {
  private worker: Worker | undefined;
  private triedWorker = false;
  private readonly waiting = new Map<number, () => void>();

  after(ms: number, run: () => void): Disposer {
    const cancel = () => (clearTimer(id), void this.waiting.delete(id));
    const ring = () => (cancel(), run());
    // This one still rings where the page's policy forbids the worker.
    const id = Number(setTimer(ring, ms));
    this.waiting.set(id, ring);
    if (document.hidden) this.ensureWorker()?.postMessage([id, ms]);
    return cancel;
  }

  stop(): void {
    this.triedWorker = true;
    this.worker?.terminate();
  }

  private ensureWorker(): Worker | undefined {
    if (this.triedWorker) return this.worker;
    this.triedWorker = true;
    const url = URL.createObjectURL(new Blob([TIMER], { type: "text/javascript" }));
    this.worker = safely(() => new Worker(url));
    URL.revokeObjectURL(url);
    this.worker?.addEventListener("message", ({ data }) => this.waiting.get(data as number)?.());
    this.worker?.addEventListener("error", (event) => event.preventDefault());
    return this.worker;
  }
}
