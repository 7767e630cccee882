import { clearInterval, clearTimeout, setInterval, setTimeout } from "node:timers";
import type { Client } from "../core/client";
import type { Clock } from "../core/host";
import { LinkSource } from "../core/source";
import { inOneWrite } from "./node-socket";

const HOUR_MS = 3_600_000;
/** Marks the exit listener of each client. A dev server has two, which must not compete to be last. */
const OURS = Symbol.for("appduct.exit");

/** These timers do not keep the process alive. */
export const clock: Clock = {
  now: () => Date.now(),
  after(ms, run) {
    // React Native's types, which share this project, say that a timer is a number.
    const started: unknown = setTimeout(run, ms);
    const timer = (started as NodeJS.Timeout).unref();
    return () => clearTimeout(timer);
  },
};

/**
 * Closes the session cleanly when the process exits. No signal is listened for: Node hears one only between the
 * program's steps, so a listener would let a busy program outlive Ctrl-C. A program that handles one exits as usual.
 */
export function leaveOnExit(client: Client): void {
  let listening = false;

  /** The app's own exit listeners may post, so a clean close can only follow them all. */
  function onExit(): void {
    const listeners = process.listeners("exit");
    if (listeners.slice(listeners.indexOf(onExit)).every((each) => OURS in each)) inOneWrite(() => client.leave());
    else client.run.flush();
  }
  Object.defineProperty(onExit, OURS, { value: true });

  function onNewListener(event: string | symbol, listener: object): void {
    if (event !== "exit" || OURS in listener) return;
    queueMicrotask(() => listening && void process.off("exit", onExit).on("exit", onExit));
  }

  client.states.add(() => {
    if (listening === (client.state === "active")) return;
    listening = !listening;
    for (const [event, listener] of Object.entries({ exit: onExit, newListener: onNewListener })) {
      process[listening ? "on" : "off"](event, listener);
    }
  });
}

/**
 * A program that was given a link is there to be called, so its session keeps it alive. Call the returned function
 * after each `connect`, which may swap one session for another with no change of state.
 */
export function liveWhileLinked(client: Client): () => void {
  let keepAlive: ReturnType<typeof setInterval> | undefined;
  function review(): void {
    clearInterval(keepAlive);
    keepAlive = client.source instanceof LinkSource ? setInterval(() => undefined, HOUR_MS) : undefined;
  }
  client.states.add(review);
  return review;
}
