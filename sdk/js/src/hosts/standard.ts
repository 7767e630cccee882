import type { Host } from "../core/host";

/** The parts of a host that pages, React Native and Node all have. */
export const standardHost: Pick<Host, "clock" | "random" | "warn" | "createAbortController"> = {
  clock: {
    now: () => Date.now(),
    after(ms, run) {
      const timer = setTimeout(run, ms);
      return () => clearTimeout(timer);
    },
  },
  random: () => Math.random(),
  warn: (message) => console.warn(message),
  createAbortController: () => new AbortController(),
};
