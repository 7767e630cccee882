import type { AppductError, Device, EventDeclaration, Options, Schema, State } from "../types";
import { Calls, type AnyTool } from "./calls";
import { failure } from "./errors";
import type { Host } from "./host";
import type { JsonObject } from "./json";
import { Listeners } from "./listeners";
import { describeDevice } from "./options";
import { Registry } from "./registry";
import { Run } from "./run";
import { Session, type Ack } from "./session";
import type { Source } from "./source";
import { printable } from "./text";

/** Hears of a session that ended by itself, before the app does. True if it has begun another in its place. */
export type WhenEnded = (reason: string | undefined) => boolean;

/** Holds the current session, and joins the registries, calls and events to it. */
export class Client {
  readonly warn = (message: string): void => {
    // An app that posts its console's lines as events would warn about its own warning, without end.
    if (this.warning) return;
    this.warning = true;
    try {
      this.host.warn(`[appduct] ${printable(message)}`);
    } finally {
      this.warning = false;
    }
  };
  // An error listener that posts or connects, and so causes another error, must not be called without end.
  readonly report = (error: AppductError): void =>
    this.errors.isDelivering ? this.warn(error.message) : this.errors.emit(error);

  readonly tools = new Registry<AnyTool>("tool");
  readonly events = new Registry<EventDeclaration<Schema>>("event");
  readonly states = new Listeners<State>(this.warn);
  readonly errors = new Listeners<AppductError>(this.warn, (error) => this.warnUnheard(error));
  /** Hears when the daemon is lost or cannot be reached, unless the cause may be that the app is leaving. */
  readonly losses = new Listeners<void>(this.warn);
  readonly run: Run;
  options: Options = {};
  state: State = "idle";
  /** True once `connect()` has found that the program is deployed, where nobody wants warnings. */
  isUnwanted = false;

  private session: Session | undefined;
  private active: { ack: Ack; calls: Calls; saidGoodbye?: boolean } | undefined;
  private readonly awaitingAck: ((active: boolean) => void)[] = [];
  private warning = false;
  private warnedOfImpostor = false;
  private inBackground = false;
  private backgroundAwaitsCalls = false;
  private holding = false;

  constructor(readonly host: Host) {
    this.run = new Run(host, this.report);
  }

  get source(): Source | undefined {
    return this.session?.source;
  }

  /** From when a reload or a navigation begins, until it seems to have come to nothing. */
  get isLeaving(): boolean {
    return this.holding;
  }

  /** The daemon then sends no more calls on this socket. */
  get hasSaidGoodbye(): boolean {
    return this.active?.saidGoodbye === true;
  }

  get device(): Device {
    const { device } = this.host;
    return describeDevice({ ...device, model: this.source?.defaultModel ?? device.model }, this.options.device);
  }

  /** Takes the place of any current session. Resolves to whether the new one became active. */
  begin(source: Source, state: State = "connecting", whenEnded?: WhenEnded): Promise<boolean> {
    this.isUnwanted = false;
    const oldCalls = this.dropSession();
    if (this.run.continued) this.run.renew();
    const session: Session = new Session(this.host, source, this.run, {
      device: () => this.device,
      acked: (ack) => this.activate(ack),
      received: (frame) => this.receive(frame),
      suspended: () => {
        const calls = this.detach();
        this.setState("reconnecting");
        calls?.abandonAll();
      },
      lost: () => this.holding || this.losses.emit(),
      failed: this.report,
      ended: (error, reason) => whenEnded?.(reason) || this.end(error),
    });
    this.session = session;
    const active = new Promise<boolean>((resolve) => this.awaitingAck.push(resolve));
    session.start(this.inBackground);
    if (this.session === session) this.setState(state);
    oldCalls?.abandonAll();
    return active;
  }

  whenActive(): Promise<boolean> {
    return new Promise((resolve) => (this.state === "active" ? resolve(true) : this.awaitingAck.push(resolve)));
  }

  /** Calls `delivered` once the daemon has all that is posted by now, unless the socket is lost first. */
  confirmDelivery(delivered: () => void): void {
    const wire = this.active?.ack.wire;
    if (wire) this.run.follow(() => wire.askReceipt(delivered));
  }

  end(error?: AppductError): void {
    const hadSession = this.session !== undefined && this.run.continued;
    this.announceClosing(this.active?.calls.begun());
    const calls = this.dropSession();
    const { unsent } = this.run.events;
    this.setState("closed");
    if (error) this.report(error);
    calls?.abandonAll();
    if (hadSession && unsent > 0) {
      this.report(
        failure("event_dropped", `The session ended with ${unsent} event(s) unsent. The next one gets them.`),
      );
    }
  }

  /** The app is going away. What it posts as its handlers are aborted still goes out. */
  leave(): void {
    if (!this.session) return;
    const running = this.active?.calls.begun();
    this.active?.calls.abandonAll();
    this.announceClosing(running);
    this.dropSession();
    this.setState("idle");
  }

  /** While it holds, no call is begun and no `run_check` answered: they may be meant for the app's next run. */
  hold(holding: boolean): void {
    this.holding = holding;
    this.active?.calls.hold(holding);
  }

  /** For a host that closes the socket as soon as the app begins to leave, when it is too late to say so. */
  sayGoodbyeEarly(): void {
    if (!this.active || this.active.saidGoodbye) return;
    this.announceClosing(this.active.calls.begun());
    this.active.saidGoodbye = true;
  }

  /** With `afterCalls`, the socket stays open until the calls in flight are over. */
  setBackground(inBackground: boolean, afterCalls = false): void {
    this.backgroundAwaitsCalls = inBackground && afterCalls && this.active?.calls.isIdle === false;
    if (this.backgroundAwaitsCalls) return;
    this.inBackground = inBackground;
    this.session?.setBackground(inBackground);
  }

  private activate(ack: Ack): void {
    const calls = new Calls({
      host: this.host,
      wire: ack.wire,
      run: this.run,
      findTool: (name) => this.tools.find(name)?.definition,
      becameIdle: () => this.backgroundAwaitsCalls && this.setBackground(true),
    });
    calls.hold(this.holding);
    this.active = { ack, calls };
    this.warnedOfImpostor = false;
    this.tools.attach(ack.wire);
    if (ack.takesEventRegistry) this.events.attach(ack.wire);
    this.run.attach(ack.wire, ack.eventsReceived, ack.logsReceived);
    this.settle(true);
    this.setState("active");
  }

  private receive(frame: JsonObject): void {
    if (!this.active) return;
    const { ack, calls } = this.active;
    if (frame.type === "receipt") ack.wire.takeReceipt();
    else if (frame.type !== "run_check") calls.receive(frame);
    else if (ack.eventsReceived !== undefined) calls.unlessHeld(() => ack.wire.send("run_alive"));
  }

  /** The daemon holds every other call in flight for the app's next run. */
  private announceClosing(running: string[] = []): void {
    if (this.active?.ack.eventsReceived === undefined) return;
    this.run.flush();
    this.active.ack.wire.send("app_closing", { running: JSON.stringify(running) });
  }

  /** Runs none of the app's code, which may connect or disconnect. Abandoning the calls does, once that is safe. */
  private dropSession(): Calls | undefined {
    this.session?.stop();
    this.session = undefined;
    this.settle(false);
    return this.detach();
  }

  private detach(): Calls | undefined {
    const calls = this.active?.calls;
    this.active = undefined;
    for (const part of [this.tools, this.events, this.run.events, this.run.logs]) part.detach();
    return calls;
  }

  private settle(active: boolean): void {
    for (const resolve of this.awaitingAck.splice(0)) resolve(active);
  }

  private setState(state: State): void {
    if (state === this.state) return;
    this.state = state;
    this.states.emit(state);
  }

  private warnUnheard({ code, message }: AppductError): void {
    // An impostor is found again at every retry.
    if (code !== "unproven_daemon" || !this.warnedOfImpostor) this.warn(message);
    this.warnedOfImpostor ||= code === "unproven_daemon";
  }
}
