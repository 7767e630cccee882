import type { AppductError, Device } from "../types";
import { ABNORMAL_CLOSURE, Connection, type Loss } from "./connection";
import { failure, messageOf } from "./errors";
import { Wire } from "./frames";
import type { Host } from "./host";
import { countIn, type JsonObject } from "./json";
import { challengeFor, type Challenge } from "./proof";
import type { Run } from "./run";
import type { Credentials, Source } from "./source";
import { isText, printable } from "./text";
import { whenReady } from "./when-ready";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 3000;
const LONGEST_PING_INTERVAL_MS = 3_600_000;
/** A timer set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Ack {
  readonly wire: Wire;
  readonly takesEventRegistry: boolean;
  /** Undefined from a plain v2 daemon. */
  readonly eventsReceived: number | undefined;
  /** Undefined from a daemon that takes no logs. */
  readonly logsReceived: number | undefined;
}

export interface SessionEvents {
  device(): Device;
  acked(ack: Ack): void;
  received(frame: JsonObject): void;
  suspended(): void;
  lost(): void;
  failed(error: AppductError): void;
  /** `reason` is the daemon's, where it gave one. */
  ended(error: AppductError, reason?: string): void;
}

/** Connects through a source, and again after every loss, until it ends. */
export class Session {
  private connection: Connection | undefined;
  /** The session's id, while the socket has an ack. */
  private ackedId: string | undefined;
  private over = false;
  private inBackground = false;
  private retries = 0;
  private cancelDial: (() => void) | undefined;
  private cancelGrace: (() => void) | undefined;

  constructor(
    private readonly host: Host,
    readonly source: Source,
    private readonly run: Run,
    private readonly events: SessionEvents,
  ) {}

  start(inBackground: boolean): void {
    this.inBackground = inBackground;
    this.startGrace();
    if (!this.source.isEstablished || !inBackground) this.dial();
  }

  stop(): void {
    this.over = true;
    this.cancelGrace?.();
    this.hangUp(1000, "app_closed");
  }

  setBackground(inBackground: boolean): void {
    if (inBackground === this.inBackground) return;
    this.inBackground = inBackground;
    // A token claims only once, so a claim under way is left to finish.
    if (!this.source.isEstablished) return;
    this.retries = 0;
    if (inBackground) this.suspend();
    else this.dial();
  }

  private dial(): void {
    this.hangUp();
    let cancelled = false;
    this.cancelDial = () => (cancelled = true);
    whenReady(
      () => this.source.next(),
      (credentials) => cancelled || this.open(credentials),
      (thrown) =>
        cancelled || this.lose({ code: ABNORMAL_CLOSURE, reason: printable(messageOf(thrown)), stage: "refused" }),
    );
  }

  private open(credentials: Credentials): void {
    const { endpoint, sessionId, token } = credentials;
    let challenge: Challenge | undefined;
    const connection: Connection = new Connection(this.host, endpoint, {
      opened: () => {
        challenge = challengeFor(endpoint, token, this.host.uniqueId());
        if (challenge) wire.send("session_hello", { nonce: JSON.stringify(challenge.nonce) });
        else this.introduce(wire, credentials);
      },
      received: (frame) => {
        if (!challenge) return frame && this.receive(connection, frame);
        if (!challenge.isMetBy(frame)) return this.distrust(connection, endpoint.url);
        challenge = undefined;
        this.introduce(wire, credentials);
      },
      lost: (loss) => this.lose(loss, challenge === undefined),
      pinRefused: (actualPin) =>
        this.end(failure("pin_mismatch", `The key at ${endpoint.url} has the pin ${actualPin}, which is not trusted.`)),
    });
    const wire = new Wire(connection, sessionId);
    this.connection = connection;
  }

  private distrust(connection: Connection, url: string): void {
    connection.abandon("it gave no proof of being the daemon");
    if (this.over) return;
    const message = `The program at ${url} did not prove that it is this app's daemon, so it was told nothing.`;
    this.events.failed(failure("unproven_daemon", message));
  }

  private introduce(wire: Wire, { token, isResume }: Credentials): void {
    const { manufacturer, model, os } = isResume ? ({} as Device) : this.events.device();
    wire.send(isResume ? "session_resume" : "session_claim", {
      protocol_version: "2",
      [isResume ? "resume_token" : "token"]: JSON.stringify(token),
      device_manufacturer: JSON.stringify(manufacturer),
      device_model: JSON.stringify(model),
      device_os: JSON.stringify(os),
      ...this.run.describe(),
      keeps_pairing: this.source.keepsPairing ? "true" : undefined,
    });
  }

  private receive(connection: Connection, frame: JsonObject): void {
    if (this.ackedId === undefined) {
      if (frame.type === "session_ack" && frame.status === "ok") this.takeAck(connection, frame);
    } else if (frame.session_id === this.ackedId) {
      this.events.received(frame);
    }
  }

  private takeAck(connection: Connection, ack: JsonObject): void {
    const { session_id: sessionId, resume_token: resumeToken, grace_s: grace, keepalive_interval_s: keepalive } = ack;
    if (!isText(sessionId, 128) || !isText(resumeToken, 128)) return;
    if (typeof grace !== "number" || typeof keepalive !== "number") return;
    const eventsReceived = countIn(ack.events_received);
    this.ackedId = sessionId;
    this.retries = 0;
    this.cancelGrace?.();
    this.cancelGrace = undefined;
    this.run.continued = true;
    if (isText(ack.instance, 128)) this.run.instance?.replace(ack.instance);
    connection.keepAlive(Math.min(Math.max(keepalive * 1000, 1000), LONGEST_PING_INTERVAL_MS));
    this.source.acked({ sessionId, resumeToken, graceMs: grace * 1000 });
    this.events.acked({
      wire: new Wire(connection, sessionId, eventsReceived !== undefined),
      takesEventRegistry: ack.event_registry === true,
      eventsReceived,
      logsReceived: countIn(ack.logs_received),
    });
    if (!this.over && this.inBackground) this.suspend();
  }

  /** A close that comes in place of the proof may be an impostor's, so its reason is told but not acted on. */
  private lose(loss: Loss, isProven = true): void {
    // Only a continued run can have ended, so a daemon that says it again cannot make this spin.
    const runEnded = isProven && loss.reason === "run_ended" && this.run.continued;
    const error = runEnded ? undefined : this.source.judge(loss);
    if (error) return this.end(error, isProven ? loss.reason : undefined);
    this.connection = undefined;
    if (runEnded) this.run.renew();
    else this.events.lost();
    this.suspend(runEnded);
  }

  private suspend(dialAtOnce = false): void {
    const wasActive = this.ackedId !== undefined;
    this.hangUp(1001, "app_backgrounded");
    this.startGrace();
    if (dialAtOnce) {
      this.dial();
    } else if (!this.inBackground || !this.source.isEstablished) {
      const backoffMs = this.host.random() * Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.retries++);
      this.cancelDial = this.host.clock.after(backoffMs, () => this.dial());
    }
    if (wasActive) this.events.suspended();
  }

  private startGrace(): void {
    const { graceMs } = this.source;
    if (graceMs === undefined) return;
    this.cancelGrace ??= this.host.clock.after(Math.min(graceMs, LONGEST_TIMER_MS), () =>
      this.end(failure("grace_expired", "The session expired before the app could resume it. Open a new link.")),
    );
  }

  /** The code and reason are given only after the last event, which a socket with no ack has yet to send. */
  private hangUp(code?: number, reason?: string): void {
    this.cancelDial?.();
    if (this.connection && this.ackedId !== undefined) {
      this.run.flush();
      this.connection.close(code, reason);
    } else {
      this.connection?.close();
    }
    this.connection = this.ackedId = undefined;
  }

  private end(error: AppductError, reason?: string): void {
    this.stop();
    this.events.ended(error, reason);
  }
}
