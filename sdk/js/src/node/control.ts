import type { Socket } from "node:net";
import { nextTick } from "node:process";
import { clearInterval, setInterval } from "node:timers";
import { messageOf } from "../core/errors";
import { encode } from "../core/json";
import type { ControlMethods, Failure, Notice } from "./contract";
import { cancellation, ControlError, isUnreachable, Unreachable } from "./control-error";
import { isSandboxed, SANDBOXED } from "./sandbox";
import { system } from "./system";
import type { Dialled } from "./system/system";

const NOBODY_LISTENS = ["ENOENT", "ECONNREFUSED", "ECONNRESET", "EAGAIN"];
const MAX_REQUEST_BYTES = 1024 * 1024;
/** A daemon that has been quiet for this long is pinged, and then has this long to answer. */
const QUIET_SECONDS = 3;
const ANSWER_SECONDS = 10;
/** Requests count from 1, so nothing waits for an answer under this id. */
const UNHEARD = 0;

export type Method = keyof ControlMethods;
export type ParamsOf<M extends Method> = ControlMethods[M]["params"];
export type ResultOf<M extends Method> = ControlMethods[M]["result"];

export interface RequestOptions {
  /** Cancels the request in the daemon, and a call in the app. */
  signal?: AbortSignal | undefined;
  /** If it throws, the request is cancelled, and rejects with that. */
  onNotice?: ((notice: Notice) => void) | undefined;
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: unknown): void;
  hear(notice: Notice): void;
}

interface Message {
  id?: number;
  result?: unknown;
  error?: Failure;
  method?: string;
  params?: Notice;
}

function requestLine<M extends Method>(id: number, method: M, params: ParamsOf<M>): string {
  try {
    const line = `${encode({ jsonrpc: "2.0", id, method, params })}\n`;
    const bytes = Buffer.byteLength(line);
    if (bytes > MAX_REQUEST_BYTES) throw new RangeError(`it is ${bytes} bytes, over the limit of ${MAX_REQUEST_BYTES}`);
    return line;
  } catch (thrown) {
    throw new ControlError("invalid_request", `The request cannot be sent: ${messageOf(thrown)}.`);
  }
}

/** One connection to the control socket. Its requests run concurrently, and only they can keep the process alive. */
export class Control {
  private readonly pending = new Map<unknown, Pending>();
  private lastId = UNHEARD;
  private partialLine = "";
  private quietSeconds = 0;
  private ending: Unreachable["how"] = "lost";

  /** A connection that a live daemon has answered on, or undefined when nobody listens there. */
  static async open(path: string, { inBackground = false } = {}): Promise<Control | undefined> {
    let dialled: Dialled;
    try {
      dialled = await system.dial(path, { inBackground, seconds: ANSWER_SECONDS });
    } catch (thrown) {
      const { code = "" } = thrown as NodeJS.ErrnoException;
      if (NOBODY_LISTENS.includes(code)) return undefined;
      if (code === "ETIMEDOUT") throw new Unreachable("silent");
      const advice = isSandboxed(path, code) ? ` ${SANDBOXED}` : "";
      throw new ControlError("connection_error", `Cannot reach the daemon at ${path}: ${code}.${advice}`);
    }
    const control = new Control(dialled.socket, dialled.hasHungUp, inBackground);
    try {
      await control.request("daemon.hello", {});
      return control;
    } catch (thrown) {
      control.close();
      // A daemon that is stopping accepts a connection, and then closes it.
      if (isUnreachable(thrown, "stale", "lost")) return undefined;
      throw thrown;
    }
  }

  private constructor(
    private readonly socket: Socket,
    private readonly hasHungUp: Dialled["hasHungUp"],
    private readonly inBackground: boolean,
  ) {
    socket.unref();
    const watch = setInterval(() => this.watchForSilence(), 1000).unref();
    socket
      .setEncoding("utf8")
      .on("data", (text: string) => this.read(text))
      .on("error", () => socket.destroy())
      .on("close", () => {
        clearInterval(watch);
        this.pending.forEach((request) => request.reject(new Unreachable(this.ending)));
      });
  }

  get isOpen(): boolean {
    return this.socket.writable;
  }

  /** Rejects with a ControlError. */
  async request<M extends Method>(
    method: M,
    params: ParamsOf<M>,
    { signal, onNotice }: RequestOptions = {},
  ): Promise<ResultOf<M>> {
    if (signal?.aborted) throw cancellation(signal);
    if (this.pending.size === 0 && this.hasHungUp?.()) this.close("lost");
    if (!this.isOpen) throw new Unreachable("stale");
    const id = ++this.lastId;
    const line = requestLine(id, method, params);
    const abort = () => signal && this.cancel(id, cancellation(signal));
    const hear = (notice: Notice) => {
      try {
        onNotice?.(notice);
      } catch (thrown) {
        this.cancel(id, thrown);
      }
    };
    try {
      return await new Promise<ResultOf<M>>((resolve, reject) => {
        this.pending.set(id, { resolve, reject, hear });
        signal?.addEventListener("abort", abort);
        this.write(line, () => reject(new Unreachable("stale")));
      });
    } finally {
      signal?.removeEventListener("abort", abort);
      this.pending.delete(id);
      if (this.pending.size === 0) this.socket.unref();
    }
  }

  close(ending: Unreachable["how"] = "closed"): void {
    this.ending = ending;
    this.socket.destroy();
  }

  /**
   * The first line of a tick goes at once, and the rest share one write. Only a line that went alone is known to be
   * `unsent` when its write fails, as it does if the daemon has closed and this process has yet to hear so.
   */
  private write(line: string, unsent: () => void): void {
    const { socket } = this;
    const isFirst = socket.writableCorked === 0;
    const isAlone = isFirst && socket.writableLength === 0;
    if (!this.inBackground) socket.ref();
    socket.write(line, (error) => error && isAlone && this.ending === "lost" && unsent());
    if (!isFirst) return;
    socket.cork();
    nextTick(() => socket.uncork());
  }

  private cancel(id: number, error: unknown): void {
    this.pending.get(id)?.reject(error);
    this.pending.delete(id);
    if (this.isOpen) this.socket.write(requestLine(UNHEARD, "request.cancel", { id }));
  }

  private watchForSilence(): void {
    this.quietSeconds = this.pending.size > 0 ? this.quietSeconds + 1 : 0;
    if (this.quietSeconds === QUIET_SECONDS) this.socket.write(requestLine(UNHEARD, "daemon.hello", {}));
    if (this.quietSeconds === QUIET_SECONDS + ANSWER_SECONDS) this.close("silent");
  }

  /** Not readline, which also ends a line at U+2028, and JSON may hold that. */
  private read(text: string): void {
    this.quietSeconds = 0;
    const lines = text.split("\n");
    lines[0] = this.partialLine + lines[0];
    this.partialLine = lines.pop() ?? "";
    try {
      for (const line of lines) this.receive(JSON.parse(line) as Message);
    } catch {
      // Whatever listens there is no daemon.
      this.close("lost");
    }
  }

  private receive({ id, result, error, method, params }: Message): void {
    if (method === "notice" && params) return this.pending.get(params.request)?.hear(params);
    const request = this.pending.get(id);
    if (!error) return request?.resolve(result);
    request?.reject(new ControlError(error.data.type, error.message, error.data.details, error.data.problems));
  }
}
