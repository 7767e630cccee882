import type { Device, Disposer, Issue, JsonSchema, SessionStorage } from "../types";

/** Everything the core needs from a platform. */
export interface Host {
  readonly development: boolean;
  readonly device: Device;
  readonly storage?: SessionStorage | undefined;
  /** Whether loopback is the developer's own machine, and not a phone that any app may listen on. */
  readonly isComputer: boolean;
  /** Asks the person whether to connect to this address. */
  readonly ask?: ((address: string) => Promise<boolean>) | undefined;
  readonly transport: Transport;
  readonly clock: Clock;
  /** A number in [0, 1). */
  random(): number;
  /** Never the same twice, even where a test has fixed the clock or `Math.random`. */
  uniqueId(): string;
  warn(message: string): void;
  createAbortController(): { readonly signal: AbortSignal; abort(): void };
  /** Gives `src/validator`, which is a file of its own in the package. */
  loadValidator(): Validator | Promise<Validator>;
}

export interface Validator {
  firstIssue(schema: JsonSchema, value: unknown): Issue | undefined;
}

export interface Clock {
  /** Unix milliseconds, for stamping events only: the wall clock may jump or stand still. */
  now(): number;
  after(ms: number, run: () => void): Disposer;
}

export interface Endpoint {
  readonly url: string;
  /** The server's key must match one of these before the socket opens. Empty for `ws://`. */
  readonly pins: readonly string[];
}

export interface Transport {
  readonly canPin: boolean;
  /** Calls `events` only after it has returned. */
  open(endpoint: Endpoint, events: SocketEvents): Socket;
  /** Calls `run` once the messages that have already arrived have been delivered, where the platform can tell. */
  afterArrivals?(run: () => void): void;
}

export interface SocketEvents {
  opened(): void;
  received(text: string): void;
  ponged(): void;
  closed(code: number, reason: string): void;
  pinRefused(actualPin: string): void;
}

export interface Socket {
  /** False when the socket is already closing, and the text was not taken. */
  send(text: string): boolean;
  /** The bytes that were sent and have yet to leave. Undefined where the platform does not say. */
  backlog(): number | undefined;
  close(code: number, reason: string): void;
  ping?(): void;
}
