import type { AppductError, Device } from "../types";
import { Connection } from "./connection";
import { failure } from "./errors";
import { buildFrame, type Send } from "./frames";
import type { Endpoint, Host } from "./host";
import type { JsonObject } from "./json";
import type { Link } from "./link";
import { isText, printable } from "./text";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;
const LONGEST_PING_INTERVAL_MS = 3_600_000;
const FINAL_CLOSE_CODES = [1000, 1008];

/** What it takes to resume. */
export interface Ticket {
  readonly resumeToken: string;
  readonly graceMs: number;
  /** When the socket was lost. Absent while there is one. */
  readonly lostAt?: number | undefined;
}

export interface SessionEvents {
  device(): Device;
  ticketChanged(ticket: Ticket): void;
  acked(takesEventRegistry: boolean): void;
  received(frame: JsonObject): void;
  suspended(): void;
  ended(error: AppductError): void;
}

/** One link's life: the claim, then a resume after every loss, until it ends. */
export class Session {
  private connection: Connection | undefined;
  private acked = false;
  private over = false;
  private inBackground = false;
  private retries = 0;
  private cancelRetry: (() => void) | undefined;

  constructor(
    private readonly host: Host,
    readonly link: Link,
    private readonly endpoint: Endpoint,
    private readonly events: SessionEvents,
    private ticket?: Ticket,
  ) {}

  readonly send: Send = (type, fields) => this.connection?.send(buildFrame(type, this.link.sessionId, fields)) ?? false;

  start(inBackground: boolean): void {
    this.inBackground = inBackground;
    this.noteLoss();
    if (!this.ticket || !inBackground) this.dial();
  }

  stop(): void {
    this.over = true;
    this.hangUp();
  }

  setBackground(inBackground: boolean): void {
    if (inBackground === this.inBackground) return;
    this.inBackground = inBackground;
    // A token claims only once, so a claim under way is left to finish.
    if (!this.ticket) return;
    this.retries = 0;
    if (inBackground) this.suspend(1001, "app_backgrounded");
    else this.dial();
  }

  announceTicket(): void {
    if (this.ticket) this.events.ticketChanged(this.ticket);
  }

  private dial(): void {
    if (this.graceLeftMs() <= 0) {
      return this.end(failure("grace_expired", "The session expired before the app could resume it. Open a new link."));
    }
    this.connection = new Connection(this.host, this.endpoint, {
      opened: () => this.introduce(),
      received: (frame) => {
        if (frame.session_id !== this.link.sessionId) return;
        if (this.acked) this.events.received(frame);
        else if (frame.type === "session_ack" && frame.status === "ok") this.takeAck(frame);
      },
      lost: (code, reason) => this.lose(code, printable(reason) || `close code ${code}`),
      pinRefused: (actualPin) =>
        this.end(
          failure("pin_mismatch", `The key at ${this.endpoint.url} has the pin ${actualPin}, which is not trusted.`),
        ),
    });
  }

  private introduce(): void {
    if (this.ticket) {
      this.send("session_resume", { protocol_version: "2", resume_token: JSON.stringify(this.ticket.resumeToken) });
      return;
    }
    const { manufacturer, model, os } = this.events.device();
    this.send("session_claim", {
      protocol_version: "2",
      token: JSON.stringify(this.link.token),
      device_manufacturer: JSON.stringify(manufacturer),
      device_model: JSON.stringify(model),
      device_os: JSON.stringify(os),
    });
  }

  private takeAck(ack: JsonObject): void {
    const { resume_token: resumeToken, grace_s: grace, keepalive_interval_s: keepalive } = ack;
    if (!isText(resumeToken, 128) || typeof grace !== "number" || typeof keepalive !== "number") return;
    this.acked = true;
    this.retries = 0;
    this.connection?.keepAlive(Math.min(Math.max(keepalive * 1000, 1000), LONGEST_PING_INTERVAL_MS));
    this.keep({ resumeToken, graceMs: grace * 1000 });
    this.events.acked(ack.event_registry === true);
    if (!this.over && this.inBackground) this.suspend(1001, "app_backgrounded");
  }

  private lose(code: number, reason: string): void {
    if (FINAL_CLOSE_CODES.includes(code)) {
      this.end(failure("session_closed", `The daemon ended the session: ${reason}.`));
    } else if (this.ticket) {
      this.suspend();
    } else {
      this.end(failure("connect_failed", `Could not connect to ${this.endpoint.url}: ${reason}.`));
    }
  }

  private suspend(code?: number, reason?: string): void {
    const wasActive = this.acked;
    this.hangUp(code, reason);
    this.noteLoss();
    if (!this.inBackground) {
      const backoffMs = this.host.random() * Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.retries++);
      this.cancelRetry = this.host.clock.after(Math.min(backoffMs, this.graceLeftMs()), () => this.dial());
    }
    if (wasActive) this.events.suspended();
  }

  private noteLoss(): void {
    if (this.ticket && this.ticket.lostAt === undefined) this.keep({ ...this.ticket, lostAt: this.host.clock.now() });
  }

  private keep(ticket: Ticket): void {
    this.ticket = ticket;
    this.announceTicket();
  }

  private graceLeftMs(): number {
    return this.ticket ? graceLeftMs(this.ticket, this.host.clock.now()) : Infinity;
  }

  private hangUp(code?: number, reason?: string): void {
    this.cancelRetry?.();
    this.connection?.close(code, reason);
    this.connection = undefined;
    this.acked = false;
  }

  private end(error: AppductError): void {
    this.stop();
    this.events.ended(error);
  }
}

export function graceLeftMs({ lostAt, graceMs }: Ticket, now: number): number {
  return (lostAt ?? now) + graceMs - now;
}
