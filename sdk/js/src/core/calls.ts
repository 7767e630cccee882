import type { Checked, Schema, Tool, ToolContext } from "../types";
import { messageOf } from "./errors";
import type { Send } from "./frames";
import type { Host } from "./host";
import { encode, isObject, type JsonObject } from "./json";
import { check, describeIssues } from "./schema";
import { cut, isText } from "./text";
import { whenReady } from "./when-ready";

const DEFAULT_DEADLINE_MS = 10_000;
const SHORTEST_DEADLINE_MS = 1000;
const LONGEST_DEADLINE_MS = 600_000;

export type AnyTool = Omit<Tool<Schema, Schema>, "handler"> & {
  handler: (args: never, context: ToolContext) => unknown;
};

/** The calls that arrived on one socket. */
export class Calls {
  private readonly running = new Map<string, Call>();

  constructor(
    private readonly host: Host,
    private readonly send: Send,
    private readonly findTool: (name: string) => AnyTool | undefined,
  ) {}

  receive({ type, id, name, args }: JsonObject): void {
    if (!isText(id, 128)) return;
    const running = this.running.get(id);
    if (type === "tool_cancel") running?.cancel("tool_cancelled", "The call was cancelled.");
    if (type !== "tool_call" || running || typeof name !== "string") return;
    const call = new Call(this.host, this.send, id, () => this.running.delete(id));
    this.running.set(id, call);
    const tool = this.findTool(name);
    if (tool) call.run(tool, args);
    else call.fail("tool_not_found", `No tool named "${name}" is registered.`);
  }

  abandonAll(): void {
    this.running.forEach((call) => call.abandon());
  }
}

class Call {
  private readonly controller: ReturnType<Host["createAbortController"]>;
  private cancelDeadline: (() => void) | undefined;
  private over = false;

  constructor(
    private readonly host: Host,
    private readonly send: Send,
    private readonly id: string,
    private readonly forget: () => void,
  ) {
    this.controller = host.createAbortController();
  }

  run(tool: AnyTool, args: unknown): void {
    if (!isObject(args)) return this.fail("tool_input_validation_error", "The arguments must be an object.");
    const ms = Math.min(Math.max(tool.timeoutMs ?? DEFAULT_DEADLINE_MS, SHORTEST_DEADLINE_MS), LONGEST_DEADLINE_MS);
    this.cancelDeadline = this.host.clock.after(ms, () => this.cancel("tool_timeout", `No result within ${ms} ms.`));
    const context: ToolContext = {
      signal: this.controller.signal,
      reportProgress: (progress, message) => this.reportProgress(progress, message),
    };
    this.validate(tool.inputSchema, args, "tool_input_validation_error", (input) =>
      this.step(
        "tool_execution_error",
        () => tool.handler(input as never, context),
        (result) =>
          this.validate(tool.outputSchema, result, "tool_output_validation_error", (output) => this.succeed(output)),
      ),
    );
  }

  fail(type: string, message: string): void {
    this.answer("tool_error", { error: JSON.stringify({ type, message: cut(message) }) });
    this.finish();
  }

  cancel(type: string, message: string): void {
    this.fail(type, message);
    this.controller.abort();
  }

  abandon(): void {
    this.finish();
    this.controller.abort();
  }

  private step<T>(errorType: string, produce: () => T | PromiseLike<T>, next: (value: T) => void): void {
    if (!this.over) whenReady(produce, next, (thrown) => this.fail(errorType, messageOf(thrown)));
  }

  private validate(
    schema: Schema | undefined,
    value: unknown,
    errorType: string,
    next: (value: unknown) => void,
  ): void {
    if (!schema) return next(value);
    this.step<Checked<unknown>>(
      errorType,
      () => check(schema, value),
      (checked) => {
        if (checked.issues) this.fail(errorType, describeIssues(checked.issues));
        else next(checked.value);
      },
    );
  }

  private succeed(result: unknown): void {
    try {
      this.answer("tool_result", { result: encode(result) });
      this.finish();
    } catch (thrown) {
      this.fail("tool_serialization_error", `The tool ran, but its result cannot be sent: ${messageOf(thrown)}.`);
    }
  }

  private reportProgress(progress: unknown, message: unknown): void {
    // A field that the daemon refuses would end the session.
    this.answer("tool_call_progress", {
      progress: Number.isFinite(progress) ? JSON.stringify(progress) : undefined,
      message: isText(message, Infinity) ? JSON.stringify(cut(message)) : undefined,
    });
  }

  private answer(type: string, fields: Record<string, string | undefined>): void {
    if (!this.over) this.send(type, { id: JSON.stringify(this.id), ...fields });
  }

  private finish(): void {
    if (this.over) return;
    this.over = true;
    this.cancelDeadline?.();
    this.forget();
  }
}
