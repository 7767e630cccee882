import { messageOf } from "./errors";
import type { Endpoint, Host, Socket } from "./host";
import { parseObject, type JsonObject } from "./json";

const ABNORMAL_CLOSURE = 1006;
const ACK_TIMEOUT_MS = 15_000;
const MAX_UNANSWERED_PINGS = 2;

export interface ConnectionEvents {
  opened(): void;
  received(frame: JsonObject): void;
  lost(code: number, reason: string): void;
  pinRefused(actualPin: string): void;
}

/** One socket, watched for silence. After it is closed or lost it reports nothing more. */
export class Connection {
  private socket: Socket | undefined;
  private events: ConnectionEvents | undefined;
  private cancelTimer: () => void;
  private unansweredPings = 0;

  constructor(
    private readonly host: Host,
    endpoint: Endpoint,
    events: ConnectionEvents,
  ) {
    this.events = events;
    try {
      this.socket = host.transport.open(endpoint, {
        opened: () => this.events?.opened(),
        received: (text) => {
          const frame = parseObject(text);
          if (frame) this.events?.received(frame);
        },
        ponged: () => (this.unansweredPings = 0),
        closed: (code, reason) => this.detach()?.lost(code, reason),
        pinRefused: (actualPin) => this.detach()?.pinRefused(actualPin),
      });
      this.cancelTimer = host.clock.after(ACK_TIMEOUT_MS, () => this.abandon("no answer from the daemon"));
    } catch (thrown) {
      this.cancelTimer = host.clock.after(0, () => this.abandon(messageOf(thrown)));
    }
  }

  send(text: string): boolean {
    return this.socket?.send(text) ?? false;
  }

  /** Call on the ack: stops waiting for it, and pings where the platform can. */
  keepAlive(intervalMs: number): void {
    this.cancelTimer();
    if (!this.socket?.ping) return;
    this.cancelTimer = this.host.clock.after(intervalMs, () => {
      if (this.unansweredPings++ === MAX_UNANSWERED_PINGS) return this.abandon("no answer to pings");
      this.keepAlive(intervalMs);
      this.socket?.ping?.();
    });
  }

  close(code = 1000, reason = ""): void {
    const socket = this.socket;
    this.detach();
    socket?.close(code, reason);
  }

  private abandon(why: string): void {
    const events = this.events;
    this.close();
    events?.lost(ABNORMAL_CLOSURE, why);
  }

  private detach(): ConnectionEvents | undefined {
    const events = this.events;
    this.events = this.socket = undefined;
    this.cancelTimer();
    return events;
  }
}
