import type { AppductError, EventDeclaration, Options, Schema, State } from "../types";
import { Calls, type AnyTool } from "./calls";
import { failure } from "./errors";
import type { Endpoint, Host } from "./host";
import { parseLink, type Link } from "./link";
import { Listeners } from "./listeners";
import { Memory } from "./memory";
import { checkOptions, describeDevice } from "./options";
import { Outbox } from "./outbox";
import { Registry } from "./registry";
import { graceLeftMs, Session, type Ticket } from "./session";
import { printable } from "./text";
import { trustedEndpoint } from "./trust";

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
  private readonly report = (error: AppductError): void =>
    this.errors.isDelivering ? this.warn(error.message) : this.errors.emit(error);

  readonly tools = new Registry<AnyTool>("tool");
  readonly events = new Registry<EventDeclaration<Schema>>("event");
  readonly states = new Listeners<State>(this.warn);
  readonly errors = new Listeners<AppductError>(this.warn, (error) => this.warn(error.message));
  readonly outbox: Outbox;
  state: State = "idle";

  private readonly memory: Memory;
  private options: Options = {};
  private session: Session | undefined;
  private calls: Calls | undefined;
  private readonly awaitingAck: ((active: boolean) => void)[] = [];
  private warning = false;
  private launching = false;
  private inBackground = false;

  constructor(readonly host: Host) {
    this.outbox = new Outbox(host.clock, () => this.launching || this.session !== undefined, this.report);
    this.memory = new Memory(host.storage, this.report);
  }

  configure(options: Options): void {
    checkOptions(options);
    this.options = { ...this.options, ...options };
    if (!options.storage) return;
    this.memory.storage = options.storage;
    if (this.session) this.session.announceTicket();
    else if (!this.launching) void this.restore();
  }

  /** Opens the link that the app was started with, or else resumes the session from before a reload. */
  async launch(findLink: Promise<string | undefined>): Promise<void> {
    this.launching = true;
    const link = await findLink;
    if (link !== undefined && !(await this.memory.isSpentLaunchLink(link)) && this.state === "idle") {
      void this.connect(link).then((active) => active && this.memory.spendLaunchLink(link));
    }
    await this.restore();
    this.launching = false;
    if (!this.session) this.outbox.clear();
  }

  connect(text: unknown): Promise<boolean> {
    let link: Link;
    let endpoint: Endpoint;
    try {
      link = parseLink(text);
      if (link.sessionId === this.session?.link.sessionId) return this.whenActive();
      endpoint = trustedEndpoint(link, this.options.pins ?? [], this.host);
      if (link.expiresAt * 1000 <= this.host.clock.now()) {
        throw failure("link_expired", "The link has expired, by this device's clock. Make a new one.");
      }
    } catch (error) {
      this.report(error as AppductError);
      return Promise.resolve(false);
    }
    return this.begin(link, endpoint);
  }

  disconnect(): void {
    this.end();
  }

  setBackground(inBackground: boolean): void {
    this.inBackground = inBackground;
    this.session?.setBackground(inBackground);
  }

  private async restore(): Promise<void> {
    const saved = await this.memory.loadSession();
    if (!saved || this.state !== "idle") return;
    try {
      const link = parseLink(saved.link);
      const endpoint = trustedEndpoint(link, this.options.pins ?? [], this.host);
      if (graceLeftMs(saved.ticket, this.host.clock.now()) > 0) return void this.begin(link, endpoint, saved.ticket);
    } catch (error) {
      this.report(error as AppductError);
    }
    this.memory.forgetSession();
  }

  private begin(link: Link, endpoint: Endpoint, ticket?: Ticket): Promise<boolean> {
    const tellOldSessionEnded = this.session && this.dropSession();
    const session: Session = new Session(
      this.host,
      link,
      endpoint,
      {
        device: () => describeDevice(this.host.device, this.options.device),
        ticketChanged: (latest) => this.memory.saveSession(link.text, latest),
        acked: (takesEventRegistry) => this.activate(session, takesEventRegistry),
        received: (frame) => this.calls?.receive(frame),
        suspended: () => {
          const calls = this.detach();
          this.setState("reconnecting");
          calls?.abandonAll();
        },
        ended: (error) => this.end(error),
      },
      ticket,
    );
    this.session = session;
    const active = new Promise<boolean>((resolve) => this.awaitingAck.push(resolve));
    session.start(this.inBackground);
    if (this.session === session) this.setState(ticket ? "reconnecting" : "connecting");
    tellOldSessionEnded?.();
    return active;
  }

  private activate(session: Session, takesEventRegistry: boolean): void {
    this.calls = new Calls(this.host, session.send, (name) => this.tools.find(name)?.definition);
    this.tools.attach(session.send);
    if (takesEventRegistry) this.events.attach(session.send);
    this.settle(true);
    this.outbox.attach(session.send);
    if (this.session === session) this.setState("active");
  }

  private end(error?: AppductError): void {
    const tellEnded = this.dropSession();
    this.setState("closed");
    if (error) this.report(error);
    tellEnded();
  }

  /** Runs none of the app's code, which may connect or disconnect. The returned function does, once that is safe. */
  private dropSession(): () => void {
    this.session?.stop();
    this.session = undefined;
    this.memory.forgetSession();
    this.settle(false);
    const calls = this.detach();
    const unsent = this.outbox.clear();
    return () => {
      calls?.abandonAll();
      if (unsent > 0) this.report(failure("event_dropped", `The session ended with ${unsent} queued event(s) unsent.`));
    };
  }

  private detach(): Calls | undefined {
    const calls = this.calls;
    this.calls = undefined;
    for (const part of [this.tools, this.events, this.outbox]) part.detach();
    return calls;
  }

  private whenActive(): Promise<boolean> {
    return new Promise((resolve) => (this.state === "active" ? resolve(true) : this.awaitingAck.push(resolve)));
  }

  private settle(active: boolean): void {
    for (const resolve of this.awaitingAck.splice(0)) resolve(active);
  }

  private setState(state: State): void {
    if (state === this.state) return;
    this.state = state;
    this.states.emit(state);
  }
}
