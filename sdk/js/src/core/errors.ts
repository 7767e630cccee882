import type { AppductError, ErrorCode, ToolContext } from "../types";
import { isError, kindOf } from "./json";
import { cut } from "./text";

export const MAX_INNER_ERRORS = 10;
const MAX_CAUSES = 4;
const MAX_FRAMES = 8;
const MAX_FRAME_TEXT = 512;
/** V8 and Hermes write "at name (place)", and other engines "name@place". */
const FRAME = /^at |@.*:\d+/;
const NOT_THE_APPS = /node_modules[\\/]appduct[\\/]|\bnode:|\(native\)$|\(<anonymous>\)$|InternalBytecode/;

export function failure(code: ErrorCode, message: string): AppductError {
  return Object.assign(new Error(message), { name: "AppductError", code });
}

/** The message of anything that can be thrown. Never empty. */
export function messageOf(thrown: unknown): string {
  try {
    if (kindOf(thrown).endsWith("Event")) return describeEvent(thrown as object);
    const message = (thrown as { message?: unknown } | null | undefined)?.message;
    if (typeof message === "string" && message !== "") return message;
    if (thrown instanceof Error && thrown.name) return String(thrown.name);
    return (typeof thrown === "string" && thrown) || (JSON.stringify(thrown) ?? typeof thrown);
  } catch {
    return "a value that cannot be printed was thrown";
  }
}

interface EventLike {
  type?: string;
  message?: string;
  target?: { localName?: string; src?: unknown; href?: unknown; url?: unknown } | null;
}

/** What `image.onerror = reject` rejects with, as in `Event "error" on <img> /logo.png`. */
export function describeEvent(event: EventLike): string {
  const { type, message, target } = event;
  const address = [target?.src, target?.href, target?.url].find((each) => typeof each === "string" && each);
  const where = target && `on ${target.localName ? `<${target.localName}>` : kindOf(target)}`;
  const parts = [kindOf(event), `"${type}"`, where, address && cut(address as string, MAX_FRAME_TEXT)];
  return parts.filter(Boolean).join(" ") + (message ? `: ${message}` : "");
}

/** The SDK may share a bundle with the app, so its frames are known by standing below this one. */
export const boundary = {
  /** A property, since its name then outlives minifying. */
  appductCallsHandler(
    tool: { handler: (args: never, context: ToolContext) => unknown },
    args: unknown,
    context: ToolContext,
  ): unknown {
    // Safari would leave the frame of a tail call out.
    const result = tool.handler(args as never, context);
    return result;
  },
};

function typeOf(error: Error): string {
  // A subclass that sets no name inherits "Error".
  return (error.name === "Error" && error.constructor.name) || error.name || "Error";
}

export function describeError(error: Error): string {
  return error.message ? `${typeOf(error)}: ${error.message}` : typeOf(error);
}

export interface ErrorDetails {
  name?: string;
  message?: string;
  stack?: string[];
  cause?: ErrorDetails;
}

/** Takes each error with its details, whose frames it may improve. */
type SeeError = (error: Error, details: ErrorDetails) => void;

function headline(thrown: unknown): string {
  if (!isError(thrown)) return messageOf(thrown);
  const { errors } = thrown as { errors?: unknown };
  if (thrown.name !== "AggregateError" || !Array.isArray(errors)) return describeError(thrown);
  const inner = errors.slice(0, MAX_INNER_ERRORS).map((one) => (isError(one) ? describeError(one) : messageOf(one)));
  return `${describeError(thrown)} [${inner.join(", ")}]`;
}

/** The error, then its cause, then that one's. */
function chainOf(error: Error): unknown[] {
  const chain: unknown[] = [];
  for (let next: unknown = error; next != null && !chain.includes(next) && chain.length <= MAX_CAUSES;) {
    chain.push(next);
    next = isError(next) ? (next as { cause?: unknown }).cause : undefined;
  }
  return chain;
}

function detailsOf([thrown, ...causes]: unknown[], see: SeeError | undefined, isCause: boolean): ErrorDetails {
  if (!isError(thrown)) return { message: cut(messageOf(thrown)) };
  const details: ErrorDetails = {
    name: cut(typeOf(thrown)),
    ...(isCause && { message: cut(String(thrown.message)) }),
    stack: topFrames(frameLines(thrown).filter((line) => !NOT_THE_APPS.test(line))),
    ...(causes.length > 0 && { cause: detailsOf(causes, see, true) }),
  };
  see?.(thrown, details);
  return details;
}

/** What a caller is told of something that the app's code threw. */
export function describeThrown(thrown: unknown, see?: SeeError): { message: string; details?: ErrorDetails } {
  try {
    if (!isError(thrown)) return { message: messageOf(thrown) };
    const chain = chainOf(thrown);
    return { message: chain.map(headline).join(", caused by "), details: detailsOf(chain, see, false) };
  } catch {
    return { message: messageOf(thrown) };
  }
}

export function topFrames(frames: string[]): string[] {
  return frames.slice(0, MAX_FRAMES).map((line) => cut(line, MAX_FRAME_TEXT));
}

/** An error's frames as its engine writes them, down to where the SDK called a handler. */
export function frameLines(error: Error): string[] {
  const { stack = "", message } = error;
  // A message may have lines that look like frames.
  const start = stack.indexOf(`: ${message}\n`);
  const lines = (start < 0 ? stack : stack.slice(start + message.length + 2)).split("\n").map((line) => line.trim());
  const end = lines.findIndex((line) => line.includes("appductCallsHandler"));
  // Where Babel has compiled an error's class, the stack begins inside its constructor.
  const made = lines.findIndex((line) => line.startsWith(`at ${typeOf(error)} (`));
  return lines.slice(made + 1, end < 0 ? undefined : end).filter((line) => FRAME.test(line));
}
