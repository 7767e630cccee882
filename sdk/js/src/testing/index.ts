// For unit tests: the app's own tools and events, in this process, with no daemon.
import { getState } from "appduct";
import type { ArgsAnd, Pattern, PayloadOf, ResultOf, ToolName } from "../client/declared";
import { checkOptions, invalid, onBehalfOf } from "../client/entry";
import { AppductError } from "../client/errors";
import { flatten, type AppEvent, type FullAppEvent } from "../client/results";
import { Calls } from "../core/calls";
import type { Client } from "../core/client";
import { messageOf } from "../core/errors";
import { Wire } from "../core/frames";
import { encode, isObject } from "../core/json";
import { Run } from "../core/run";
import { sharedApi } from "../core/shared";
import { matches } from "../core/wildcard";
import type { Progress } from "../node/contract";
import { ControlError } from "../node/control-error";

export { AppductError, TimedOutError, ToolFailedError } from "../client/errors";

export interface CallOptions {
  /** Aborting it cancels the call, as a caller would. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** The caller's side of the app. Results and errors are those of appduct/client. */
export interface Harness {
  /** Calls a registered tool as the daemon would: through its schemas, its deadline and JSON. */
  call<Result = never, Name extends ToolName = ToolName>(
    name: Name,
    ...rest: ArgsAnd<Name, CallOptions>
  ): Promise<ResultOf<Name, Result>>;
  /** What the app has posted since `attach`, oldest first. In `name`, `*` is any run of characters. */
  events<Payload = never, Name extends Pattern = Pattern>(name?: Name): FullAppEvent<PayloadOf<Name, Payload>>[];
}

interface Answer extends Progress {
  type: string;
  result?: unknown;
  error?: { type: string; message: string; details?: unknown };
}

const CALL_ID = "call";
const SESSION = "test";

/** Stands in for the daemon. Call it in each test, or before each. */
export function attach(): Harness {
  const client = getState() === "inert" ? undefined : sharedApi()?.client;
  if (!client) {
    const mend = 'Run the tests with NODE_ENV set to "test", and without APPDUCT=off.';
    throw new Error(`The SDK is inert, so it keeps no tools or events. ${mend}`);
  }
  const start = client.run.events.posted;
  const call = (name: string, args: unknown = {}, options: CallOptions = {}): Promise<unknown> =>
    onBehalfOf(call, async () => {
      checkOptions(options, "onProgress", "signal");
      const { result, error } = await answerTo(client, name, args, options);
      if (error) throw new ControlError(error.type, error.message, error.details);
      return result;
    });
  const events = (pattern = "*") => postedAfter(client, start).filter(({ name }) => matches(pattern, name));
  return { call, events } as Harness;
}

function answerTo({ host, tools }: Client, name: string, args: unknown, options: CallOptions): Promise<Answer> {
  const { signal, onProgress } = options;
  if (!isObject(args)) throw invalid("`args` must be an object.");
  let sent: unknown;
  try {
    sent = JSON.parse(encode(args));
  } catch (thrown) {
    throw invalid(`\`args\` cannot be sent: ${messageOf(thrown)}.`);
  }
  return new Promise((resolve) => {
    const cancel = () => calls.receive({ type: "tool_cancel", id: CALL_ID });
    const send = (frame: string) => {
      const answer = JSON.parse(frame) as Answer;
      if (answer.type === "tool_call_progress") onProgress?.({ progress: answer.progress, message: answer.message });
      else resolve(answer);
      return true;
    };
    const wire = new Wire({ send, backlog: () => 0 }, SESSION);
    // An answer follows the events and logs before it, and a run of its own has none to wait for.
    const run = new Run(host, () => undefined);
    run.attach(wire, 0, 0);
    const calls = new Calls({
      host,
      wire,
      run,
      findTool: (name) => tools.find(name)?.definition,
      becameIdle: () => signal?.removeEventListener("abort", cancel),
    });
    signal?.addEventListener("abort", cancel);
    calls.hold(signal?.aborted ?? false);
    calls.receive({ type: "tool_call", id: CALL_ID, name: String(name), args: sent });
    if (signal?.aborted) cancel();
  });
}

function postedAfter({ run }: Client, start: number): AppEvent[] {
  const kept = run.events.itemsAfter(start);
  const lost = run.events.posted - start - kept.length;
  if (lost > 0) throw AppductError.of("event_gap", `event_gap: The SDK keeps only so many events: ${lost} are gone.`);
  return kept.map((json, index) => {
    const { payload_error, ...posted } = JSON.parse(json) as { name: string; ts: number; payload_error?: string };
    const data = payload_error === undefined ? posted : { ...posted, payloadError: payload_error };
    return flatten({ data, seq: index + 1, sessionId: SESSION, alias: SESSION });
  });
}
