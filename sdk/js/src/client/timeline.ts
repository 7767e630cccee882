// Reading the timeline. Its cursor makes a wait exact across a restart of the daemon.
import type { ReadTimeline, TimelinePage } from "../node/contract";
import { isUnreachable } from "../node/control-error";
import type { Channel } from "./channel";
import { invalid } from "./entry";
import { MAX_WAIT_TIMEOUT_MS, msUntil, onceBack, read } from "./retrying";

export const TIMELINE_OPTIONS = [
  "cursor",
  "kinds",
  "name",
  "text",
  "problems",
  "limit",
  "last",
  "maxBytes",
  "payloadMaxBytes",
  "waitMs",
] as const;

export type TimelineOptions = Pick<ReadTimeline, (typeof TIMELINE_OPTIONS)[number]> & {
  signal?: AbortSignal | undefined;
};

/** A call, an event, a log, a relaunch or a gap, by its `kind`. */
export type TimelineEntry = TimelinePage["entries"][number];

export async function readTimeline(
  channel: Channel,
  selector: string | undefined,
  { signal, waitMs, ...query }: TimelineOptions,
): Promise<TimelinePage> {
  if (waitMs !== undefined && !(Number.isInteger(waitMs) && waitMs > 0))
    throw invalid("`waitMs` must be a whole number above 0.");
  const deadline = performance.now() + Math.min(waitMs ?? 0, MAX_WAIT_TIMEOUT_MS);
  // Only a cursor can say, after a restart, where the wait began.
  const page = await read(channel, "timeline.read", { ...query, selector }, signal);
  if (page.entries.length > 0 || page.ended || !waitMs) return page;
  const onward = { ...query, cursor: page.cursor, last: undefined };
  const wait = (waitMs: number) => channel.request("timeline.read", { ...onward, waitMs }, { signal, start: false });
  try {
    return await wait(msUntil(deadline));
  } catch (error) {
    if (!isUnreachable(error, "lost", "absent")) throw error;
    return onceBack(deadline, wait);
  }
}
