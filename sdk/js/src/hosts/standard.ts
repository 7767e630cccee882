import type { Host } from "../core/host";

let idsMade = 0;

/** An app may have seeded Math.random, and each number that we took would change those that it gets. */
function random(): number {
  const word = globalThis.crypto?.getRandomValues?.(new Uint32Array(1))[0];
  return word === undefined ? Math.random() : word / 2 ** 32;
}

function uniqueId(): string {
  // Hermes has no `crypto`. It seeds Math.random from the system at each launch.
  const words = globalThis.crypto?.getRandomValues?.(new Uint32Array(4)) ?? [Math.random(), Math.random(), Date.now()];
  return [...Array.from(words), idsMade++].map((word) => word.toString(36).replace("0.", "")).join("-");
}

/** The parts of a host that pages, React Native and Node all have. */
export const standardHost: Pick<Host, "clock" | "random" | "uniqueId" | "warn" | "createAbortController"> = {
  clock: {
    now: () => Date.now(),
    after(ms, run) {
      const timer = setTimeout(run, ms);
      return () => clearTimeout(timer);
    },
  },
  random,
  uniqueId,
  warn: (message) => console.warn(message),
  createAbortController: () => new AbortController(),
};
