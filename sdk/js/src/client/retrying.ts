// Requests that go on across a restart of the daemon, each as far as is safe, within its first deadline.
import { setTimeout as sleep } from "node:timers/promises";
import type { Called, CallTool, Notice, Progress, SessionEntry, Waited, WaitForEvent, Waiting } from "../node/contract";
import type { Method, ParamsOf, RequestOptions, ResultOf } from "../node/control";
import { ControlError, hasType, isUnreachable } from "../node/control-error";
import type { Channel } from "./channel";

const RECONNECT_MS = 100;
/** The daemon holds an active session to be ready 1 s after it connected, at the latest. */
const READY_MS = 2000;
const LATE_TOOL_MS = 2000;
const LATE_TOOL_POLL_MS = 25;
const DEFAULT_CALL_TIMEOUT_MS = 10_000;
const MIN_CALL_TIMEOUT_MS = 1000;
const MAX_CALL_TIMEOUT_MS = 600_000;
export const DEFAULT_WAIT_TIMEOUT_MS = 30_000;
export const MAX_WAIT_TIMEOUT_MS = 1_500_000;

/** What is left until a deadline on the clock of `performance.now`, as a `timeoutMs`. */
export function msUntil(deadline: number): number {
  return Math.max(1, Math.round(deadline - performance.now()));
}

/** A request that changes nothing, and so is asked again if the daemon went away under it. */
export async function read<M extends Method>(
  channel: Channel,
  method: M,
  params: ParamsOf<M>,
  signal?: AbortSignal,
): Promise<ResultOf<M>> {
  try {
    return await channel.request(method, params, { signal });
  } catch (error) {
    if (!isUnreachable(error, "lost")) throw error;
    await sleep(RECONNECT_MS);
    return channel.request(method, params, { signal });
  }
}

/** `lostSince` is when a wait began that has already lost its connection. */
export async function keepWaiting<M extends "events.wait" | "sessions.wait">(
  channel: Channel,
  method: M,
  params: ParamsOf<M>,
  options: RequestOptions,
  lostSince?: number,
): Promise<ResultOf<M>> {
  const timeoutMs = Math.min(params.timeoutMs ?? DEFAULT_WAIT_TIMEOUT_MS, MAX_WAIT_TIMEOUT_MS);
  const deadline = (lostSince ?? performance.now()) + timeoutMs;
  try {
    if (lostSince === undefined) return await channel.request(method, params, options);
  } catch (error) {
    if (!isUnreachable(error, "lost")) throw error;
  }
  return onceBack(deadline, (timeoutMs) =>
    channel.request(method, { ...params, timeoutMs }, { ...options, start: false }),
  );
}

/** Goes on with a wait whose daemon went away. `ask` is given the time that is left. */
export async function onceBack<Result>(deadline: number, ask: (leftMs: number) => Promise<Result>): Promise<Result> {
  do {
    await sleep(RECONNECT_MS);
    try {
      return await ask(msUntil(deadline));
    } catch (error) {
      if (!isUnreachable(error, "lost", "absent")) throw error;
    }
  } while (performance.now() < deadline);
  throw new ControlError("connection_error", "The daemon went away, and was not back before the wait ran out.");
}

/** An app that has only just connected may not have sent its tools yet, so this waits for them. */
export async function findSession(channel: Channel, selector?: string, signal?: AbortSignal): Promise<SessionEntry> {
  const session = await read(channel, "sessions.describe", { selector }, signal);
  if (session.state !== "active") return session;
  try {
    return await keepWaiting(
      channel,
      "sessions.wait",
      { selector: session.sessionId, timeoutMs: READY_MS },
      { signal },
    );
  } catch (error) {
    if (hasType(error, "tool_timeout")) return session;
    throw error;
  }
}

/** After a restart it goes on with its session's id and its cursor. */
export function waitForEvent(channel: Channel, wanted: WaitForEvent, signal?: AbortSignal): Promise<Waited> {
  const params = { ...wanted, notices: true };
  const onNotice = ({ waiting }: Notice) => waiting && Object.assign(params, waiting);
  return keepWaiting(channel, "events.wait", params, { signal, onNotice });
}

/** A call is never repeated, but the wait of its `waitFor` outlasts a restart. */
export async function callTool(
  channel: Channel,
  call: CallTool,
  signal?: AbortSignal,
  onProgress?: (progress: Progress) => void,
): Promise<Called> {
  const params = { ...call, notices: Boolean(call.waitFor ?? onProgress) };
  const timeoutMs = call.timeoutMs ?? DEFAULT_CALL_TIMEOUT_MS;
  const deadline = performance.now() + Math.min(Math.max(timeoutMs, MIN_CALL_TIMEOUT_MS), MAX_CALL_TIMEOUT_MS);
  let waiting: (Waiting & { began: number }) | undefined;
  const onNotice = (notice: Notice) => {
    if (notice.waiting) waiting = { ...notice.waiting, began: performance.now() };
    if (notice.progress) onProgress?.(notice.progress);
  };

  // Starting a daemon for a call that one turned away would undo a `daemon stop`.
  for (let start = true; ; start = false) {
    try {
      return await channel.request("tools.call", params, { signal, onNotice, start });
    } catch (error) {
      if (isUnreachable(error, "lost", "silent")) {
        if (!waiting?.call || !call.waitFor) {
          throw new ControlError(error.type, `${error.message} The tool may have run.`, { sent: true });
        }
        const { call: called, selector, run, began } = waiting;
        if (error.how === "silent") throw failedWait(called, error);
        const wait = { ...call.waitFor, selector, run, since: called.cursor };
        const waited = await keepWaiting(channel, "events.wait", wait, { signal }, began).catch((error: ControlError) =>
          Promise.reject(failedWait(called, error)),
        );
        return { ...called, ...waited };
      }
      // No app can send this type, so the call is known not to have gone out.
      const isTurnedAway = hasType(error, "daemon_stopping");
      if (!isTurnedAway && (start || !isUnreachable(error, "absent"))) throw error;
      if (performance.now() > deadline) {
        const message = "The daemon stopped before it sent the call, and has not come back.";
        throw new ControlError("connection_error", message, { sent: false });
      }
    }
    await sleep(RECONNECT_MS);
  }
}

/** A test runs ahead of its app, which may register a tool only once a screen has loaded. */
export const callOnceRegistered: typeof callTool = async (channel, call, signal, onProgress) => {
  try {
    return await callTool(channel, call, signal, onProgress);
  } catch (error) {
    if (!hasType(error, "tool_not_found")) throw error;
  }
  const { selector, name } = call;
  const isMissing = () =>
    read(channel, "tools.describe", { selector, name }, signal).then(
      () => false,
      (error) => hasType(error, "tool_not_found"),
    );
  const deadline = performance.now() + LATE_TOOL_MS;
  while (performance.now() < deadline && (await isMissing())) await sleep(LATE_TOOL_POLL_MS);
  return callTool(channel, call, signal, onProgress);
};

/** A call cannot safely be repeated, so the failure of its wait carries its result. */
function failedWait(called: Called, { type, message, details, problems }: ControlError): ControlError {
  const known = { called: true, ...called, ...(details as object | undefined) };
  return new ControlError(type, `The call ran, but its wait failed. ${message}`, known, problems);
}
