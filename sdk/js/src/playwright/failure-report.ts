// The timeline of a page, and of the servers behind it, that a failed test gets.
import type { Channel } from "../client/channel";
import type { TimelineEntry } from "../client/timeline";
import { messageOf } from "../core/errors";
import { printable } from "../core/text";
import type { CallEntry, EventEntry, LoggedEntry } from "../node/contract";

/** Counted apart, so that a busy server does not push the page out. */
const SHOWN_OF_EACH = 100;
const SHOWN_PAYLOAD_BYTES = 500;
const LONGEST_START_MS = 2000;
const LONGEST_READ_MS = 10_000;

export class FailureReport {
  /** With none, there was no daemon yet, so all that one has is of the test's time. */
  private cursor: string | undefined;

  constructor(private readonly channel: Channel) {}

  async begin(): Promise<void> {
    const options = { start: false, signal: AbortSignal.timeout(LONGEST_START_MS) };
    this.cursor = (await this.channel.request("timeline.read", { last: 0 }, options).catch(() => undefined))?.cursor;
  }

  async describe(pageAlias: string): Promise<string> {
    const said = await this.lines(pageAlias).catch((thrown) => [`The timeline cannot be read. ${messageOf(thrown)}`]);
    return said.map(printable).join("\n") || "Nothing happened in the page or its servers.";
  }

  private async lines(pageAlias: string): Promise<string[]> {
    const options = { start: false, signal: AbortSignal.timeout(LONGEST_READ_MS) };
    const sessions = await this.channel.request("sessions.list", {}, options);
    const servers = new Set(sessions.filter(({ serves }) => serves).map(({ sessionId }) => sessionId));
    const isOfPage = ({ alias }: TimelineEntry) => alias === pageAlias;
    let [{ cursor }, kept, found] = [this, [] as TimelineEntry[], 0];
    for (let remaining = 1; remaining > 0;) {
      const params = { cursor, payloadMaxBytes: SHOWN_PAYLOAD_BYTES };
      const page = await this.channel.request("timeline.read", params, options);
      const wanted = page.entries.filter((entry) => isOfPage(entry) || servers.has(entry.sessionId));
      kept = newestOfEach([...kept, ...wanted], isOfPage);
      found += wanted.length;
      ({ cursor, remaining } = page);
    }
    const lines = kept.flatMap((entry) => {
      const [first, ...rest] = inWords(entry);
      return [`${isOfPage(entry) ? "page" : entry.alias}  ${entry.kind}  ${first}`, ...rest];
    });
    return found > kept.length ? [`${found - kept.length} earlier entries are left out.`, ...lines] : lines;
  }
}

function newestOfEach(entries: TimelineEntry[], isOfPage: (entry: TimelineEntry) => boolean): TimelineEntry[] {
  const sides = [entries.filter(isOfPage), entries.filter((entry) => !isOfPage(entry))];
  const newest = new Set(sides.flatMap((side) => side.slice(-SHOWN_OF_EACH)));
  return entries.filter((entry) => newest.has(entry));
}

function inWords(entry: TimelineEntry): string[] {
  if (entry.kind === "call") return [callInWords(entry)];
  if (entry.kind === "event") return [eventInWords(entry)];
  if (entry.kind === "log") return logInWords(entry);
  return [entry.kind === "gap" ? entry.message : `Run ${entry.run} began.`];
}

function json(value: unknown, preview: string | undefined, bytes: number | undefined): string {
  return preview === undefined ? (JSON.stringify(value) ?? "") : `${preview}… (${bytes} bytes in all)`;
}

function callInWords(call: CallEntry): string {
  const { name, outcome = "running", error } = call;
  const answer = error ? `${error.type}: ${error.message}` : json(call.result, call.resultPreview, call.resultBytes);
  return `${name} ${json(call.args, call.argsPreview, call.argsBytes)}  ${outcome}  ${answer}`.trimEnd();
}

function eventInWords({ name, payload, payloadPreview, payloadBytes, payloadError }: EventEntry): string {
  return `${name}  ${payloadError ?? json(payload, payloadPreview, payloadBytes)}`.trimEnd();
}

function logInWords({ level, name, message, count, request, stack = [] }: LoggedEntry): string[] {
  return [
    `${level}  ${name}  ${message}${count ? `  (${count} times)` : ""}`,
    ...(request?.body ? [`    response: ${request.body}`] : []),
    ...stack.map((frame) => `    at ${frame}`),
  ];
}
