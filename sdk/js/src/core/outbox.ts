import type { AppductError } from "../types";
import { failure, messageOf } from "./errors";
import { buildFrame, type EncodedFields, type Send } from "./frames";
import type { Clock } from "./host";
import { encode } from "./json";
import { isText, MAX_TEXT, printable } from "./text";

const MAX_QUEUED = 256;

/** Posted events on their way out: sent at once, queued while a session is expected, and otherwise dropped. */
export class Outbox {
  private readonly queue: { name: string; fields: EncodedFields }[] = [];
  private send: Send | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly expectsSession: () => boolean,
    private readonly report: (error: AppductError) => void,
  ) {}

  post(name: unknown, payload: unknown): void {
    if (!isText(name)) {
      return this.report(failure("invalid_event", `An event's name must be a string of 1 to ${MAX_TEXT} characters.`));
    }
    if (!this.expectsSession()) return;
    let fields: EncodedFields;
    try {
      fields = {
        name: JSON.stringify(name),
        ts: String(this.clock.now()),
        payload: payload === undefined ? undefined : encode(payload),
      };
      if (this.queue.length === 0 && this.send?.("event", fields)) return;
      // Refuses an oversize event now, not when the session is back.
      buildFrame("event", "", fields);
    } catch (thrown) {
      return this.refuse(name, thrown);
    }
    if (this.queue.length < MAX_QUEUED) this.queue.push({ name, fields });
    else
      this.report(
        failure("event_dropped", `Event "${printable(name)}" was dropped: ${MAX_QUEUED} are already queued.`),
      );
  }

  attach(send: Send): void {
    this.send = send;
    for (let next = this.queue[0]; next && this.send; next = this.queue[0]) {
      try {
        if (!send("event", next.fields)) return;
        this.queue.shift();
      } catch (thrown) {
        this.queue.shift();
        this.refuse(next.name, thrown);
      }
    }
  }

  detach(): void {
    this.send = undefined;
  }

  /** Empties the queue, and says how many events it held. */
  clear(): number {
    return this.queue.splice(0).length;
  }

  private refuse(name: string, thrown: unknown): void {
    this.report(failure("invalid_event", printable(`Event "${name}" was not sent: ${messageOf(thrown)}.`)));
  }
}
