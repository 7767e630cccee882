import type { Checked, Schema, Tool, ToolContext } from "../types";
import { boundary, describeThrown, messageOf, topFrames } from "./errors";
import type { EncodedFields, Wire } from "./frames";
import type { Host } from "./host";
import { encode, isObject, type JsonObject } from "./json";
import type { Run } from "./run";
import { check, describeIssues } from "./schema";
import { cut, isText } from "./text";
import { whenReady } from "./when-ready";

const DEFAULT_DEADLINE_MS = 10_000;
const SHORTEST_DEADLINE_MS = 1000;
const LONGEST_DEADLINE_MS = 600_000;

export type AnyTool = Omit<Tool<Schema, Schema>, "handler"> & {
  handler: (args: never, context: ToolContext) => unknown;
  /** Its answers go only to a daemon that takes the secrets out. */
  isRedacted?: boolean;
  /** Its handler gets a `BuiltinContext`. */
  isBuiltin?: boolean;
};

export interface BuiltinContext extends ToolContext {
  /** Tells the daemon that the argument at this JSON pointer is no secret, so that the timeline may show it. */
  readonly showArgument: (pointer: string) => void;
  /** Answers before the handler returns, for an app that is leaving. What the handler then gives is ignored. */
  readonly answerNow: (result: unknown) => void;
}

/** What the calls of one socket work with. */
interface Surroundings {
  readonly host: Host;
  readonly wire: Wire;
  readonly run: Run;
  findTool(name: string): AnyTool | undefined;
  becameIdle(): void;
}

/** The calls that arrived on one socket. */
export class Calls {
  private readonly open = new Map<string, Call>();
  private readonly held: (() => void)[] = [];
  private holding = false;
  private readonly arrived: (() => void)[] = [];

  constructor(private readonly around: Surroundings) {}

  get isIdle(): boolean {
    return this.open.size === 0;
  }

  receive({ type, id, name, args }: JsonObject): void {
    if (!isText(id, 128)) return;
    const open = this.open.get(id);
    if (type === "tool_cancel") open?.cancel("tool_cancelled", "The call was cancelled.");
    if (type !== "tool_call" || open || typeof name !== "string") return;
    const call = new Call(this.around, id, () => {
      // The app is about to leave, and Firefox closes its socket long before it has.
      if (this.holding) this.around.run.flush();
      if (this.open.delete(id) && this.isIdle) this.around.becameIdle();
    });
    this.open.set(id, call);
    if (this.arrived.push(() => call.begin(name, args)) === 1) this.beginNext();
  }

  unlessHeld(action: () => void): void {
    if (this.holding) this.held.push(action);
    else action();
  }

  hold(holding: boolean): void {
    this.holding = holding;
    // One of them may begin another hold.
    while (!this.holding && this.held.length > 0) this.held.shift()?.();
  }

  /** The ids of those that have begun and are not answered. */
  begun(): string[] {
    return Array.from(this.open.keys()).filter((id) => this.open.get(id)?.hasBegun);
  }

  abandonAll(): void {
    this.open.forEach((call) => call.abandon());
  }

  /** A call's cancel may be right behind it, or have come while the last handler ran. So each call waits for those. */
  private beginNext(): void {
    const begin = () => {
      const next = this.arrived.shift();
      const hasMore = this.arrived.length > 0;
      if (next) this.unlessHeld(next);
      if (hasMore) this.beginNext();
    };
    const { transport } = this.around.host;
    if (transport.afterArrivals) transport.afterArrivals(begin);
    else begin();
  }
}

class Call {
  hasBegun = false;
  private readonly controller: ReturnType<Host["createAbortController"]>;
  private cancelDeadline: (() => void) | undefined;
  private over = false;
  private isRedacted = false;
  private isBuiltin = false;
  private readonly shownArguments: string[] = [];
  private dueAt = Infinity;
  /** How many events and logs came before the handler began. */
  private marks: EncodedFields;

  constructor(
    private readonly around: Surroundings,
    private readonly id: string,
    private readonly forget: () => void,
  ) {
    this.controller = around.host.createAbortController();
    this.marks = this.takeMarks();
  }

  begin(name: string, args: unknown): void {
    if (this.over) return;
    this.hasBegun = true;
    const tool = this.around.findTool(name);
    if (!tool) return this.fail("tool_not_found", `No tool named "${name}" is registered.`);
    if (!isObject(args)) return this.fail("tool_input_validation_error", "The arguments must be an object.");
    const { host, run } = this.around;
    if (tool.isRedacted && !run.logs.isAttached) {
      return this.fail(
        "tool_execution_error",
        "This daemon cannot redact this tool's secrets. Upgrade and restart it.",
      );
    }
    this.isRedacted = tool.isRedacted === true;
    this.isBuiltin = tool.isBuiltin === true;
    const ms = Math.min(Math.max(tool.timeoutMs ?? DEFAULT_DEADLINE_MS, SHORTEST_DEADLINE_MS), LONGEST_DEADLINE_MS);
    this.cancelDeadline = host.clock.after(ms, () => this.cancel("tool_timeout", `No result within ${ms} ms.`));
    this.dueAt = host.clock.now() + ms;
    const context: ToolContext = {
      signal: this.controller.signal,
      reportProgress: (progress, message) => this.reportProgress(progress, message),
      ...(tool.isBuiltin && {
        showArgument: (pointer: string) => void this.shownArguments.push(pointer),
        answerNow: (result: unknown) => this.succeed(result),
      }),
    };
    this.validate(tool.inputSchema, args, "tool_input_validation_error", (input) => {
      if (this.over) return;
      this.marks = this.takeMarks();
      whenReady(
        () => boundary.appductCallsHandler(tool, input, context),
        (result) =>
          this.validate(tool.outputSchema, result, "tool_output_validation_error", (output) => this.succeed(output)),
        (thrown) => this.failWith(thrown),
      );
    });
  }

  cancel(type: string, message: string): void {
    this.fail(type, message);
    this.controller.abort();
  }

  abandon(): void {
    this.finish();
    this.controller.abort();
  }

  private takeMarks(): EncodedFields {
    const { events, logs } = this.around.run;
    return { after: String(events.posted), logs_after: logs.isAttached ? String(logs.mark()) : undefined };
  }

  private fail(type: string, message: string, details?: object): void {
    // Written last, since the details may still be improved while the answer waits for logs.
    const error = () => JSON.stringify({ type, message: cut(message), details });
    this.answer(() => this.prepare("tool_error", { error: error() })());
  }

  private failWith(thrown: unknown): void {
    if (this.over) return;
    const { logs } = this.around.run;
    if (this.isBuiltin && isObject(thrown) && "isRefusal" in thrown)
      return this.fail("tool_execution_error", messageOf(thrown));
    const { message, details } = describeThrown(thrown, (error, its) => {
      const mapping = logs.watcher?.sourceFrames(error);
      if (mapping) logs.holdFor(mapping.then((frames) => (its.stack = topFrames(frames.map((one) => `at ${one}`)))));
    });
    this.fail("tool_execution_error", message, details);
  }

  private validate(
    schema: Schema | undefined,
    value: unknown,
    errorType: string,
    next: (value: unknown) => void,
  ): void {
    if (this.over) return;
    if (!schema) return next(value);
    whenReady<Checked<unknown>>(
      () => check(schema, value, this.around.host),
      (checked) => (checked.issues ? this.fail(errorType, describeIssues(checked.issues)) : next(checked.value)),
      (thrown) => this.fail(errorType, messageOf(thrown)),
    );
  }

  private succeed(result: unknown): void {
    try {
      this.answer(this.prepare("tool_result", { result: encode(result) }));
    } catch (thrown) {
      this.fail("tool_serialization_error", `The tool ran, but its result cannot be sent: ${messageOf(thrown)}.`);
    }
  }

  private reportProgress(progress: unknown, message: unknown): void {
    const { wire } = this.around;
    // Reports that a stalled daemon does not read would pile up, and only the latest is of use.
    if (this.over || wire.isBusy()) return;
    // A field that the daemon refuses would end the session.
    wire.send("tool_call_progress", {
      id: JSON.stringify(this.id),
      progress: Number.isFinite(progress) ? JSON.stringify(progress) : undefined,
      message: isText(message, Infinity) ? JSON.stringify(cut(message)) : undefined,
    });
  }

  private prepare(type: string, fields: EncodedFields): () => void {
    const redact = this.isRedacted ? "true" : undefined;
    const shown = this.shownArguments.length > 0 ? JSON.stringify(this.shownArguments) : undefined;
    const id = JSON.stringify(this.id);
    return this.around.wire.prepare(type, { id, ...fields, ...this.marks, redact, shown_args: shown });
  }

  private answer(send: () => void): void {
    if (this.over) return;
    const { host, run } = this.around;
    // Waiting for logs must not make the call miss its deadline.
    run.follow(send, Math.max(this.dueAt - host.clock.now(), 0) / 2);
    this.finish();
  }

  private finish(): void {
    if (this.over) return;
    this.over = true;
    this.cancelDeadline?.();
    this.forget();
  }
}
