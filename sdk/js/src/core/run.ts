import type { AppductError } from "../types";
import { failure, messageOf } from "./errors";
import { MAX_CONTENT_BYTES, members, type EncodedFields, type Wire } from "./frames";
import type { Host } from "./host";
import { encode } from "./json";
import { Logs } from "./logs";
import { Outbox } from "./outbox";
import { cut, isText, MAX_TEXT, printable, utf8Length } from "./text";

const EVENTS_KEPT = { replayItems: 4096, replayBytes: 4 * 1024 * 1024, totalBytes: 16 * 1024 * 1024 };

/** Where the runs of one tab, or of one installed app, keep the id that tells the daemon that they belong together. */
export interface Instance {
  /** Undefined where it cannot be kept. */
  id(): string | undefined;
  /** Takes the daemon's id in place of one that another tab has. */
  replace(id: string): void;
  /** Stores it again, in case the app has cleared the storage. */
  keep(): void;
}

/** One launch of the app, as one session knows it, with its events and logs. */
export class Run {
  readonly events: Outbox;
  readonly logs: Logs;
  /** Whether any ack has answered this run. */
  continued = false;
  instance: Instance | undefined;
  private id: string | undefined;

  constructor(
    private readonly host: Host,
    private readonly report: (error: AppductError) => void,
  ) {
    const overflowed = () => {
      // An app that nobody listens to is not at fault. A reader who comes later is told in `dropped`.
      if (!this.continued) return;
      report(
        failure("event_dropped", "The daemon is not taking events, and the oldest unsent ones are being dropped."),
      );
    };
    this.events = new Outbox(host.clock, EVENTS_KEPT, { overflowed });
    this.logs = new Logs(host.clock, this.events);
  }

  post(name: unknown, payload: unknown): void {
    if (!isText(name)) {
      return this.report(failure("invalid_event", `An event's name must be a string of 1 to ${MAX_TEXT} characters.`));
    }
    const event = { name: JSON.stringify(name), ts: String(this.host.clock.now()) };
    try {
      this.keep({ ...event, payload: payload === undefined ? undefined : encode(payload) });
    } catch (thrown) {
      const cause = messageOf(thrown);
      this.keep({ ...event, payload_error: JSON.stringify(cut(`The payload could not be sent: ${cause}.`)) });
      this.report(failure("invalid_event", printable(`Event "${name}" was posted without its payload: ${cause}.`)));
    }
  }

  /** What a claim or a resume says of this run. */
  describe(): EncodedFields {
    // Not before it is needed: Next.js refuses randomness while it prerenders.
    this.id ??= this.host.uniqueId();
    return {
      run: JSON.stringify(this.id),
      instance: JSON.stringify(this.instance?.id()),
      posted: String(this.events.posted),
      logs_posted: String(this.logs.mark()),
      continued: this.continued ? "true" : undefined,
    };
  }

  /** A daemon that says nothing of what it has `received` is a plain v2 one, which gets each event once. */
  attach(wire: Wire, received: number | undefined, logsReceived: number | undefined): void {
    const isBusy = () => wire.isBusy();
    const writeBatch = (first: number, events: readonly string[]) =>
      wire.send("event_batch", { first: String(first), events: `[${events.join(",")}]` });
    const writeOne = (_: number, [event = ""]: readonly string[]) => wire.send("event", event.slice(1, -1));
    if (received === undefined) this.events.attach({ batchBytes: 0, isBusy, write: writeOne });
    else this.events.attach({ batchBytes: MAX_CONTENT_BYTES, isBusy, write: writeBatch }, received);
    this.logs.attach(wire, logsReceived);
    this.events.drain();
    this.logs.outbox.drain();
  }

  /** Becomes a new run, with the events and logs that were never sent. */
  renew(): void {
    this.id = undefined;
    this.continued = false;
    this.events.restart();
    this.logs.outbox.restart();
  }

  /** Runs `reply` once the logs and events before it are written. Unfinished logs hold it up for `patienceMs` at most. */
  follow(reply: () => void, patienceMs = Infinity): void {
    this.logs.follow(() => this.events.follow(reply), patienceMs);
  }

  /** Writes everything, however busy the socket is, with the replies that wait. */
  flush(): void {
    this.logs.flush();
    this.events.flush();
  }

  private keep(fields: EncodedFields): void {
    const json = `{${members(fields)}}`;
    const bytes = utf8Length(json);
    if (bytes > MAX_CONTENT_BYTES) {
      throw new RangeError(`the event is ${bytes} bytes, over the limit of ${MAX_CONTENT_BYTES}`);
    }
    this.logs.endRepeats();
    this.events.post(json, bytes);
  }
}
