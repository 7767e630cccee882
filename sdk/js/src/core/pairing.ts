import type { AppductError, SessionStorage } from "../types";
import type { Client } from "./client";
import { failure } from "./errors";
import type { Endpoint } from "./host";
import { parseLink, type Link } from "./link";
import { Memory } from "./memory";
import { LinkSource, SENT_AWAY, SuppliedSource, type LinkOwner, type Source, type Ticket } from "./source";
import { needsConsent, trustedEndpoint } from "./trust";

/** After these, the stored session can never be resumed. */
const DEAD_SESSION = ["revoked", "unknown_session", "invalid_resume_token"];

interface Offer {
  readonly link: Link;
  readonly endpoint: Endpoint;
}

/** Chooses the app's way to its daemon: a link, else the stored session, else its dev server's relay. */
export class Pairing {
  private readonly memory: Memory;
  private readonly owner: LinkOwner;
  private relay: Source | undefined;
  private isUnderTest = false;
  private launching = false;
  private disconnected = false;
  private pairedPins: readonly string[] = [];

  /** With `storesInstance`, the app's storage says which app this is. A page's may be shared by its tabs. */
  constructor(
    private readonly client: Client,
    private readonly options: { storesInstance?: boolean } = {},
  ) {
    this.memory = new Memory(client.host.storage, client.report);
    this.owner = {
      // A tab's own storage ends with the tab, so only one that the app gives holds a pairing.
      keepsPairing: () => client.options.storage !== undefined,
      hasAlternative: () => this.relay !== undefined,
      ticketChanged: (link, ticket) => this.memory.saveSession(link.text, ticket),
    };
  }

  /** A link from the program itself. */
  connect(text: unknown): Promise<boolean> {
    const offer = this.inspect(text);
    return offer ? this.claim(offer) : Promise.resolve(false);
  }

  /** A link that arrived by URL, which any page or app may have sent. */
  async openUrl(url: string): Promise<boolean> {
    const offer = this.inspect(url);
    if (!offer) return false;
    const mayDial = this.isCurrent(offer) || !this.needsConsent(offer) || (await this.ask(offer));
    if (!mayDial) return false;
    if (await this.claim(offer)) return true;
    // A stale link in a bookmark must not cost the app the session that it had.
    if (this.client.state === "closed" && !this.disconnected) await this.resume();
    return false;
  }

  /** Opens the link that the app was started with, or else finds its own way. One that `repeats` is opened only once. */
  async launch(findLink: Promise<string | undefined>, { repeats = false } = {}): Promise<void> {
    this.launching = true;
    const link = await findLink;
    const isNew = link !== undefined && !(repeats && (await this.memory.isSpentLaunchLink(link)));
    // The stored session says which key is known, and runs on while a person is asked.
    const saved = await this.loadSession();
    this.launching = false;
    if (this.client.state !== "idle") return;
    this.pairedPins = saved?.endpoint.pins ?? [];
    if (isNew) void this.openUrl(link).then(() => repeats && this.memory.spendLaunchLink(link));
    if (this.client.state === "idle") this.resumeFrom(saved);
  }

  useStorage(storage: SessionStorage): void {
    this.memory.storage = storage;
    const { source, state } = this.client;
    if (source instanceof LinkSource && source.ticket) this.owner.ticketChanged(source.link, source.ticket);
    else if (state === "idle" && !this.launching) void this.resume();
  }

  useRelay(url: string, defaultModel?: string): void {
    if (this.relay) return;
    // The relay puts a real id and token in place of these.
    const credentials = { endpoint: { url, pins: [] }, sessionId: "relay", token: "relay", isResume: false };
    this.relay = new SuppliedSource(() => credentials, { patient: true, defaultModel });
    this.client.host.clock.after(0, () => this.client.state === "idle" && !this.launching && void this.resume());
  }

  /** A test runner's links take the place of the relay, and of any stored session. Call it before `launch`. */
  useTestRunner(newLink: () => Promise<unknown>): void {
    const next = async () => {
      const link = parseLink(await newLink());
      const endpoint = trustedEndpoint(link, [], this.client.host);
      return { endpoint, sessionId: link.sessionId, token: link.token, isResume: false };
    };
    this.isUnderTest = true;
    this.relay = new SuppliedSource(next, { patient: true });
  }

  disconnect(): void {
    this.disconnected = true;
    this.memory.forgetSession();
    this.client.end();
  }

  private inspect(text: unknown): Offer | undefined {
    try {
      const link = parseLink(text);
      return { link, endpoint: trustedEndpoint(link, this.client.options.pins ?? [], this.client.host) };
    } catch (error) {
      this.client.report(error as AppductError);
      return undefined;
    }
  }

  private isCurrent({ link }: Offer): boolean {
    const { source } = this.client;
    return source instanceof LinkSource && source.link.sessionId === link.sessionId;
  }

  private needsConsent({ link }: Offer): boolean {
    const { options, host } = this.client;
    return needsConsent(link, options.pins?.length ? options.pins : this.pairedPins, host);
  }

  private async ask({ endpoint }: Offer): Promise<boolean> {
    const address = endpoint.url.replace(/^wss?:\/\//, "");
    const { ask } = this.client.host;
    if (ask && (await ask(address))) return true;
    const cause = ask ? "It was not allowed." : "Nobody can be asked about it: pass it to connect(link).";
    this.client.report(failure("untrusted_link", `A link to ${address} arrived by URL. ${cause}`));
    return false;
  }

  private claim(offer: Offer): Promise<boolean> {
    this.disconnected = false;
    return this.isCurrent(offer) ? this.client.whenActive() : this.begin(offer);
  }

  private async loadSession(): Promise<(Offer & { ticket: Ticket }) | undefined> {
    const { run, host } = this.client;
    if (this.options.storesInstance) run.instance ??= await this.memory.loadInstance(() => host.uniqueId());
    const saved = this.isUnderTest ? undefined : await this.memory.loadSession();
    const offer = saved && this.inspect(saved.link.text);
    if (saved && !offer) this.memory.forgetSession();
    return saved && offer && { ...offer, ticket: saved.ticket };
  }

  private async resume(): Promise<void> {
    const { state } = this.client;
    const saved = await this.loadSession();
    if (this.client.state === state && !this.disconnected) this.resumeFrom(saved);
  }

  private resumeFrom(saved: (Offer & { ticket: Ticket }) | undefined): void {
    if (saved) void this.begin(saved, saved.ticket);
    else if (this.relay) void this.client.begin(this.relay);
  }

  private begin({ link, endpoint }: Offer, ticket?: Ticket): Promise<boolean> {
    const source = new LinkSource(link, endpoint, this.owner, ticket);
    const active = this.client.begin(source, ticket ? "reconnecting" : "connecting", (reason = "") => {
      // A claim that failed never took the stored session's place.
      if (!source.ticket) return false;
      if (DEAD_SESSION.includes(reason) || !source.keepsPairing) this.memory.forgetSession();
      if (!this.relay || SENT_AWAY.includes(reason)) return false;
      void this.client.begin(this.relay);
      return true;
    });
    void active.then((isActive) => isActive && source.keepsPairing && (this.pairedPins = endpoint.pins));
    return active;
  }
}
