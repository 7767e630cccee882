import type { Clock } from "../core/host";
import { encode } from "../core/json";
import { utf8Length } from "../core/text";
import { safely } from "../observe/hooks";
import { lineFor } from "../observe/requests";
import { TrafficRecorder, type Message } from "./network/recorder";
import { URL_PATTERN, urlMatches } from "./network/urls";
import type { Builtin } from "./tool";

const MAX_LISTED = 30;
const MAX_IN_FULL = 3;
/** Past this, no further request is shown in full. */
const ENOUGH_BYTES = 8000;
const READS_WAIT_MS = 200;

/** JSON is easier to read as itself than inside a string, unless parsing would round one of its numbers. */
function readable(body: Message["body"]): unknown {
  if (typeof body !== "string" || !/^\s*[[{]/.test(body) || /\d{16}/.test(body)) return body;
  return safely(() => JSON.parse(encode(JSON.parse(body))) as unknown) ?? body;
}

const show = ({ headers, body, note }: Message) => ({ headers, body: readable(body), note });

async function answer(recorder: TrafficRecorder, clock: Clock, pattern: string | undefined): Promise<object> {
  if (pattern !== undefined) {
    await new Promise((resolve) => {
      clock.after(READS_WAIT_MS, () => resolve(undefined));
      void Promise.all(recorder.reads).then(resolve);
    });
  }
  const all = Array.from(recorder.exchanges, ([begun, exchange]) => ({
    ...exchange,
    url: begun.url,
    isPending: exchange.line === undefined,
    line: exchange.line ?? lineFor(begun, "pending"),
  }));
  const list = (some: typeof all) => {
    const shown = some.filter(({ isPending }, index) => isPending || index >= some.length - MAX_LISTED);
    const more = some.length - shown.length;
    return [...(more > 0 ? [`… ${more} earlier`] : []), ...shown.map(({ line }) => line)];
  };
  if (pattern === undefined) return { requests: list(all) };
  const matching = all.filter(({ url }) => urlMatches(pattern, url));
  if (matching.length === 0) return { requests: [], note: "No URL matches. * is any text.", others: list(all) };
  const requests: object[] = [];
  while (matching.length > 0 && requests.length < MAX_IN_FULL && utf8Length(encode(requests)) < ENOUGH_BYTES) {
    const { line, request, response } = matching.pop()!;
    requests.unshift({ line, request: show(request), response: response && show(response) });
  }
  return { earlier: matching.length > 0 ? list(matching) : undefined, requests };
}

export const requestsTool: Builtin = ({ observer }) => {
  const recorder = (observer.recorder = new TrafficRecorder(observer));
  return {
    name: "requests",
    description: "List recent and pending requests. With `url` (* is any text), get their headers and bodies.",
    inputSchema: { type: "object", properties: { url: URL_PATTERN }, additionalProperties: false },
    annotations: { readOnlyHint: true },
    handler: ({ url }: { url?: string }) => answer(recorder, observer.client.host.clock, url),
  };
};
