import { createApi, type CoreApi } from "../../src/core/api";
import { Client } from "../../src/core/client";
import type { Clock, Endpoint, Host, Socket, SocketEvents } from "../../src/core/host";
import { Pairing } from "../../src/core/pairing";
import { utf8Length } from "../../src/core/text";
import type { AppductError } from "../../src/types";
import * as validator from "../../src/validator";
import { fixtures } from "./fixtures";

let idsMade = 0;

class FakeClock implements Clock {
  private time: number = fixtures.scenarios.now * 1000;
  timers: { due: number; run: () => void }[] = [];

  now(): number {
    return this.time;
  }

  after(ms: number, run: () => void): () => void {
    const timer = { due: this.time + ms, run };
    this.timers.push(timer);
    return () => (this.timers = this.timers.filter((other) => other !== timer));
  }

  advance(ms: number): void {
    const end = this.time + ms;
    for (;;) {
      const due = Math.min(...this.timers.map((timer) => timer.due));
      if (due > end) break;
      this.time = due;
      this.timers
        .splice(
          this.timers.findIndex((timer) => timer.due === due),
          1,
        )[0]
        ?.run();
    }
    this.time = end;
  }
}

export class FakeSocket implements Socket {
  closedWith: { code: number; reason: string } | undefined;
  closing = false;
  answersPings = true;
  showsBacklog = true;
  /** While it is a number, the daemon reads nothing, and this many bytes wait. */
  stalledBytes: number | undefined;

  constructor(
    readonly endpoint: Endpoint,
    readonly events: SocketEvents,
    private readonly frames: any[],
  ) {}

  send(text: string): boolean {
    if (this.closing) return false;
    const bytes = utf8Length(text);
    if (this.stalledBytes !== undefined) this.stalledBytes += bytes;
    this.frames.push(bytes > 262_144 ? { oversize: bytes } : JSON.parse(text));
    return true;
  }

  backlog(): number | undefined {
    return this.showsBacklog ? (this.stalledBytes ?? 0) : undefined;
  }

  close(code: number, reason: string): void {
    this.closing = true;
    this.closedWith = { code, reason };
    setImmediate(() => this.events.closed(code, reason));
  }

  ping(): void {
    if (this.answersPings) this.events.ponged();
  }
}

/** The SDK's core on a fake transport and clock. It uses no platform API, so it also runs in bare Hermes. */
export class FakeApp {
  readonly clock = new FakeClock();
  readonly dials: FakeSocket[] = [];
  readonly frames: any[] = [];
  readonly errors: AppductError[] = [];
  readonly warnings: string[] = [];
  readonly client: Client;
  readonly pairing: Pairing;
  readonly api: CoreApi;
  socket!: FakeSocket;
  /** While several frames are arriving, what waits for the last of them. */
  private awaitingArrivals: (() => void)[] | undefined;

  constructor({ canPin = true, ...overrides }: Partial<Host> & { canPin?: boolean } = {}) {
    const open = (endpoint: Endpoint, events: SocketEvents) => {
      const socket = new FakeSocket(endpoint, events, this.frames);
      this.dials.push(socket);
      return socket;
    };
    this.client = new Client({
      development: true,
      isComputer: true,
      device: {},
      clock: this.clock,
      transport: { canPin, open, afterArrivals: (run) => this.awaitingArrivals?.push(run) ?? run() },
      random: () => fixtures.scenarios.random,
      uniqueId: () => `id${++idsMade}`,
      warn: (message) => this.warnings.push(message),
      loadValidator: () => validator,
      createAbortController: () => new AbortController(),
      ...overrides,
    });
    this.pairing = new Pairing(this.client);
    this.api = createApi(this.client, this.pairing);
    this.api.onError((error) => this.errors.push(error));
  }

  /** The dials that the SDK has not given up. */
  get waiting(): FakeSocket[] {
    return this.dials.filter((dial) => !dial.closing);
  }

  takeDial(): FakeSocket {
    const [dial, ...others] = this.waiting;
    this.dials.length = 0;
    if (!dial || others.length > 0) throw new Error("expected exactly one dial");
    return dial;
  }

  accept(): void {
    this.socket = this.takeDial();
    this.socket.events.opened();
  }

  receive(frame: object): void {
    this.socket.events.received(JSON.stringify({ session_id: "s1", ...frame }));
  }

  receiveTogether(frames: object[]): void {
    const waiting: (() => void)[] = (this.awaitingArrivals = []);
    for (const frame of frames) this.receive(frame);
    this.awaitingArrivals = undefined;
    for (const run of waiting) run();
  }

  ack(fields: object = {}): void {
    const terms = { keepalive_interval_s: 15, grace_s: 600, event_registry: true };
    this.receive({ type: "session_ack", status: "ok", alias: "app", resume_token: "r1", ...terms, ...fields });
  }

  /** Connects, and returns the frames that this took. */
  activate(ackFields?: object): any[] {
    void this.api.connect(fixtures.scenarios.link);
    this.accept();
    this.ack(ackFields);
    return this.frames.splice(0);
  }
}

/** Lets promised work finish. Hermes 0.12 runs each promise step as a task of its own. */
export async function settle(): Promise<void> {
  for (let turn = 0; turn < 12; turn++) await new Promise((resolve) => setImmediate(resolve));
}
