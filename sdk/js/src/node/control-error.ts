import { messageOf } from "../core/errors";
import type { Digest } from "./contract";

/** A failure with one of the types of docs/4-reference/control.md. */
export class ControlError extends Error {
  override readonly name = "ControlError";

  constructor(
    readonly type: string,
    message: string,
    readonly details?: unknown,
    readonly problems?: Digest,
  ) {
    super(message);
  }
}

const UNREACHABLE = {
  absent: "No daemon is running.",
  stale: "The daemon had closed the connection.",
  lost: "The daemon closed the connection before it answered.",
  silent: "The daemon does not answer. Its process may be stopped or stuck: resume it, or end it.",
  closed: "This client is closed.",
};

/** The request was not sent if the daemon was `absent` or the connection `stale`. Otherwise it may have been. */
export class Unreachable extends ControlError {
  constructor(
    readonly how: keyof typeof UNREACHABLE,
    message = UNREACHABLE[how],
  ) {
    super("connection_error", message);
  }
}

export function hasType(error: unknown, type: string): error is ControlError {
  return error instanceof ControlError && error.type === type;
}

export function isUnreachable(error: unknown, ...ways: Unreachable["how"][]): error is Unreachable {
  return error instanceof Unreachable && ways.includes(error.how);
}

export function cancellation({ reason }: AbortSignal): ControlError {
  return Object.assign(new ControlError("tool_cancelled", `Aborted: ${messageOf(reason)}`), {
    cause: reason as unknown,
  });
}
