// The requests that this process's node:http servers answer, and which of them the running code is serving.
import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { setImmediate } from "node:timers";
import { safely } from "../hooks";
import type { Observer } from "../observer";
import { entryFor } from "../requests";
import { Exceptions } from "./exceptions";

interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
}

export class Served {
  readonly at = performance.now();
  readonly exceptions = new Exceptions();
  hasLogs = false;
  /** A timer that was set while serving outlives the request, and its logs are no part of it. */
  isOver = false;

  constructor(
    readonly id: string,
    readonly method: string,
    /** Routers rewrite `request.url` as they go. */
    readonly url: string,
    readonly isAsset: boolean,
  ) {}
}

export class ServedRequests {
  /** A dev server's requests for modules, styles and images get a log only if something went on. */
  isAsset: ((request: IncomingMessage) => boolean) | undefined;
  private readonly context = new AsyncLocalStorage<Served | undefined>();
  private readonly byRequest = new WeakMap<object, Served>();
  private readonly openBySocket = new WeakMap<Socket, Set<Served>>();
  private readonly idPrefix: string;
  private count = 0;

  constructor(private readonly observer: Observer) {
    this.idPrefix = observer.client.host.uniqueId().split("-", 2).join("");
  }

  get current(): Served | undefined {
    const served = this.context.getStore();
    return served?.isOver ? undefined : served;
  }

  find(request: object): Served | undefined {
    return this.byRequest.get(request);
  }

  within(served: Served | undefined, action: () => void): void {
    safely(() => this.context.run(served, action));
  }

  watch(): void {
    subscribe("http.server.request.start", (message) => safely(() => this.beginHttp1(message as Exchange)));
    subscribe("http.server.response.finish", (message) => {
      const { request, response, socket } = message as Exchange & { socket: Socket };
      const served = this.find(request);
      if (!served) return;
      this.openBySocket.get(socket)?.delete(served);
      this.answered(served, response.statusCode);
    });
    process.on("uncaughtExceptionMonitor", () => {
      const willExit =
        process.listenerCount("uncaughtException") + +process.hasUncaughtExceptionCaptureCallback() === 0;
      if (willExit && this.current) this.end(this.current, { failure: "the server crashed" });
    });
  }

  /** A middleware for HTTP/2, whose requests Node does not announce. */
  serveHttp2({ request, response }: Exchange, next: () => void): void {
    if (request.httpVersionMajor !== 2) return next();
    const served = this.begin(request);
    response.once("close", () =>
      response.writableEnded ? this.answered(served, response.statusCode) : this.end(served, "aborted"),
    );
    this.context.run(served, next);
  }

  private begin(request: IncomingMessage): Served {
    const { method = "GET", url = "/" } = request;
    const served = new Served(`${this.idPrefix}-${++this.count}`, method, url, this.isAsset?.(request) ?? false);
    this.byRequest.set(request, served);
    return served;
  }

  private beginHttp1({ request }: Exchange): void {
    const served = this.begin(request);
    this.openOn(request.socket).add(served);
    this.context.enterWith(served);
    // From Node 24 on, a body's events come in the connection's context.
    if (served.method !== "GET") request.once("end", () => this.context.enterWith(served));
  }

  /** One more listener on each response could be the eleventh, of which Node warns. */
  private openOn(socket: Socket): Set<Served> {
    const known = this.openBySocket.get(socket);
    if (known) return known;
    const open = new Set<Served>();
    this.openBySocket.set(socket, open);
    socket.once("close", () => open.forEach((served) => this.end(served, "aborted")));
    return open;
  }

  private answered(served: Served, status: number): void {
    // Express prints an error just after it has answered.
    if (status >= 400) setImmediate(() => this.end(served, { status }));
    else this.end(served, { status });
  }

  private end(served: Served, outcome: Parameters<typeof entryFor>[1]): void {
    if (served.isOver) return;
    this.within(served, () => {
      const entry = entryFor(served, outcome);
      const { status } = entry.request;
      served.exceptions.recordHeld(this.observer, status);
      if (status && status >= 400 && status < 500) entry.level = "warn";
      entry.name = "request.served";
      if (!served.isAsset || served.hasLogs || entry.level === "error") this.observer.logs.record(entry);
    });
    served.isOver = true;
  }
}
