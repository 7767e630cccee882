import type { AppductError, ErrorCode } from "../types";

export function failure(code: ErrorCode, message: string): AppductError {
  return Object.assign(new Error(message), { name: "AppductError", code });
}

/** The message of anything that can be thrown. Never empty. */
export function messageOf(thrown: unknown): string {
  try {
    const message = (thrown as { message?: unknown } | null | undefined)?.message;
    if (typeof message === "string" && message !== "") return message;
    if (thrown instanceof Error && thrown.name) return String(thrown.name);
    return (typeof thrown === "string" && thrown) || (JSON.stringify(thrown) ?? typeof thrown);
  } catch {
    return "a value that cannot be printed was thrown";
  }
}
