import { createApi } from "../../src/core/api";
import { Client } from "../../src/core/client";
import type { Clock, Endpoint, Host, Socket, SocketEvents } from "../../src/core/host";
import type { Appduct, AppductError } from "../../src/types";
import { fixtures } from "./fixtures";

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

  constructor(
    readonly endpoint: Endpoint,
    readonly events: SocketEvents,
    private readonly frames: any[],
  ) {}

  send(text: string): boolean {
    if (this.closing) return false;
    const bytes = encodeURIComponent(text).replace(/%../g, ".").length;
    this.frames.push(bytes > 262_144 ? { oversize: bytes } : JSON.parse(text));
    return true;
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
  readonly api: Appduct;
  socket!: FakeSocket;

  constructor({ canPin = true, ...overrides }: Partial<Host> & { canPin?: boolean } = {}) {
    const open = (endpoint: Endpoint, events: SocketEvents) => {
      const socket = new FakeSocket(endpoint, events, this.frames);
      this.dials.push(socket);
      return socket;
    };
    this.client = new Client({
      development: true,
      device: {},
      clock: this.clock,
      transport: { canPin, open },
      random: () => fixtures.scenarios.random,
      warn: (message) => this.warnings.push(message),
      createAbortController: () => new AbortController(),
      ...overrides,
    });
    this.api = createApi(this.client);
    this.api.onError((error) => this.errors.push(error));
  }

  takeDial(): FakeSocket {
    const [dial, ...others] = this.dials.splice(0);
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

  ack(): void {
    const terms = { keepalive_interval_s: 15, grace_s: 600, event_registry: true };
    this.receive({ type: "session_ack", status: "ok", alias: "app", resume_token: "r1", ...terms });
  }

  /** Connects, and returns the frames that this took. */
  activate(): any[] {
    void this.api.connect(fixtures.scenarios.link);
    this.accept();
    this.ack();
    return this.frames.splice(0);
  }
}

/** Lets promised work finish. Hermes 0.12 runs each promise step as a task of its own. */
export async function settle(): Promise<void> {
  for (let turn = 0; turn < 3; turn++) await new Promise((resolve) => setImmediate(resolve));
}
