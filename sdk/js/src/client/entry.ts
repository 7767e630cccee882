// What each public function does on the way in and out.
import { isObject } from "../core/json";
import { printable } from "../core/text";
import type { Digest } from "../node/contract";
import { ControlError } from "../node/control-error";
import { AppductError } from "./errors";

const SHOWN_FRAMES = 4;

/**
 * Runs the work of the public function `entry`. A failure becomes its public class, with the stack that `entry` was
 * called on, so a runner shows the test's own line. What the caller's own code throws passes unchanged.
 */
export async function onBehalfOf<Result>(
  entry: (...args: never[]) => unknown,
  work: () => Promise<Result>,
): Promise<Result> {
  const caller: { stack?: string } = {};
  Error.captureStackTrace(caller, entry);
  try {
    return await work();
  } catch (thrown) {
    if (!(thrown instanceof ControlError)) throw thrown;
    const { type, details, problems, cause } = thrown;
    const frames = type === "tool_execution_error" ? appFrames(details) : [];
    const message = [`${type}: ${thrown.message}`, ...frames, ...(problems ? digestLines(problems) : [])].join("\n");
    const error = AppductError.of(type, message, { details, problems, cause });
    error.stack = caller.stack?.replace(/^.*/, () => `${error.name}: ${message}`);
    throw error;
  }
}

/** A test's report shows only the message. A line that began with "at" would be taken for a frame of the test's own. */
function appFrames(details: unknown, whose = "app"): string[] {
  if (!isObject(details)) return [];
  const frames = Array.isArray(details.stack) ? details.stack.slice(0, SHOWN_FRAMES) : [];
  const lines = frames.map((frame) => `  in the ${whose}: ${printable(String(frame).replace(/^at /, ""))}`);
  return [...lines, ...appFrames(details.cause, "cause")];
}

export function digestLines({ errors, warnings, dropped, lines }: Digest): string[] {
  const gone = dropped ? `, and ${dropped} logs that are gone unread` : "";
  const head = `Meanwhile the app logged problems (errors: ${errors}, warnings: ${warnings}${gone}).`;
  return [head, ...lines.map((line) => `  ${printable(line)}`)];
}

export function invalid(message: string): ControlError {
  return new ControlError("invalid_request", message);
}

/** A misspelt option, such as `timeout`, must not pass for the default. */
export function checkOptions<Options extends object>(options: Options, ...known: (keyof Options & string)[]): void {
  const expected = `The options are an object with any of: ${known.join(", ")}.`;
  if (!isObject(options)) throw invalid(expected);
  const unknown = Object.keys(options).find((key) => !(known as string[]).includes(key));
  if (unknown !== undefined) throw invalid(`There is no option ${JSON.stringify(unknown)}. ${expected}`);
}
