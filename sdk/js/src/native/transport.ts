import type { Socket, SocketEvents, Transport } from "../core/host";
import type { JsonObject } from "../core/json";
import type { Spec } from "./NativeAppduct";

/** `redacts` says whether the daemon honours a reply's `redact`. */
export type CallMessage =
  | { type: "tool_call"; id: string; name: string; args: unknown; redacts: boolean }
  | { type: "tool_cancel"; id: string };

const ACK = {
  type: "session_ack",
  status: "ok",
  resume_token: "native",
  grace_s: 0,
  keepalive_interval_s: 0,
  event_registry: true,
  events_received: 0,
  logs_received: 0,
};
const CANNOT_REDACT = {
  type: "tool_execution_error",
  message: "This daemon cannot redact secrets, so the answer was withheld. Update appduct, and restart the daemon.",
};

/**
 * Stands where the daemon would, and turns each frame into a call of the native module. So schemas, warnings and
 * observing work as they do on a socket, while the native SDK numbers, keeps and sends everything.
 */
export class ModuleTransport implements Transport {
  readonly canPin = true;
  /** A tool with no input schema runs before another call can arrive, so to its handler this is its own. */
  latestCallId = "";
  private events: SocketEvents | undefined;
  private latestEvent = 0;
  private readonly unredactedCalls = new Set<string>();

  constructor(private readonly module: Spec) {}

  open(_: unknown, events: SocketEvents): Socket {
    this.events = events;
    return {
      send: (text) => {
        this.take(JSON.parse(text) as JsonObject);
        return true;
      },
      backlog: () => 0,
      close: () => (this.events = undefined),
    };
  }

  /** Completes the handshake of the socket that was just opened, before it returns. */
  accept(): void {
    this.events?.opened();
    this.deliver(ACK);
  }

  call(message: CallMessage): void {
    if (message.type === "tool_call") {
      this.latestCallId = message.id;
      if (!message.redacts) this.unredactedCalls.add(message.id);
    }
    this.deliver(message);
  }

  private deliver(frame: object): void {
    this.events?.received(JSON.stringify({ ...frame, session_id: "native" }));
  }

  private take(frame: JsonObject): void {
    const { module } = this;
    const each = (key: string) => frame[key] as JsonObject[];
    const [id, name] = [frame.id as string, frame.name as string];
    switch (frame.type) {
      case "tool_registry_snapshot":
        return each("tools").forEach((tool) => module.registerTool(JSON.stringify(tool)));
      case "event_registry_snapshot":
        return each("events").forEach((event) => module.registerEvent(JSON.stringify(event)));
      case "tool_registry_delta":
        return frame.tool ? module.registerTool(JSON.stringify(frame.tool)) : module.unregisterTool(name);
      case "event_registry_delta":
        return frame.event ? module.registerEvent(JSON.stringify(frame.event)) : module.unregisterEvent(name);
      case "event_batch":
        this.latestEvent = (frame.first as number) + each("events").length - 1;
        return each("events").forEach(({ name, payload, payload_error: error = null }) =>
          module.postEvent(name as string, JSON.stringify(payload) ?? null, error as string | null),
        );
      case "log_batch":
        return each("logs").forEach((entry) => this.log(entry));
      case "tool_call_progress":
        return module.reportProgress(id, JSON.stringify({ progress: frame.progress, message: frame.message }));
      case "tool_result":
      case "tool_error":
        return this.reply(id, frame);
    }
  }

  /** A log that waited for its source map or its body is handed over after events that it came before. */
  private log({ after = 0, ...entry }: JsonObject): void {
    const since = this.latestEvent - (after as number);
    this.module.log(JSON.stringify({ ...entry, ts: undefined, events_since: since || undefined }));
  }

  private reply(id: string, { result, error, redact }: JsonObject): void {
    const wouldLeak = this.unredactedCalls.delete(id) && redact;
    this.module.reply(id, JSON.stringify(wouldLeak ? { error: CANNOT_REDACT } : { result, error, redact }));
  }
}
