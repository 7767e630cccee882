import type { Device, Disposer, SessionStorage } from "../types";

/** Everything the core needs from a platform. */
export interface Host {
  readonly development: boolean;
  readonly device: Device;
  readonly storage?: SessionStorage | undefined;
  readonly transport: Transport;
  readonly clock: Clock;
  /** A number in [0, 1). */
  random(): number;
  warn(message: string): void;
  createAbortController(): { readonly signal: AbortSignal; abort(): void };
}

export interface Clock {
  /** Unix milliseconds. */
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
  close(code: number, reason: string): void;
  ping?(): void;
}
