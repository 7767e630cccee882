// Written from fixtures/control.schema.json by `make -C sdk/js contract`.
/* eslint-disable */

export interface ControlMethods {
  "daemon.hello": {
    params: Params;
    result: Hello;
  };
  "daemon.status": {
    params: Params;
    result: Status;
  };
  "daemon.health": {
    params: Params;
    result: Health;
  };
  "daemon.reload": {
    params: Params;
    result: ConfigChanges;
  };
  "daemon.shutdown": {
    params: Params;
    result: Done;
  };
  "link.create": {
    params: CreateLink;
    result: NewLink;
  };
  "sessions.list": {
    params: Params;
    result: SessionEntry[];
  };
  "sessions.describe": {
    params: Selecting;
    result: SessionEntry;
  };
  "sessions.revoke": {
    params: Selecting;
    result: Done;
  };
  "sessions.wait": {
    params: WaitForSession;
    result: SessionEntry;
  };
  "sessions.prune": {
    params: Params;
    result: SessionEntry[];
  };
  "sessions.check": {
    params: Params;
    result: CheckedSession[];
  };
  "pairings.list": {
    params: Params;
    result: PairingEntry[];
  };
  "peers.list": {
    params: Params;
    result: PeerEntry[];
  };
  "peers.allow": {
    params: AllowPeer;
    result: PeerEntry[];
  };
  "tools.list": {
    params: ListTools;
    result: ToolPage;
  };
  "tools.describe": {
    params: DescribeTool;
    result: ListedTool;
  };
  "tools.call": {
    params: CallTool;
    result: Called;
  };
  "tools.cancel": {
    params: CancelCall;
    result: Cancelled;
  };
  "events.list": {
    params: ListEvents;
    result: DeclaredEvents;
  };
  "events.since": {
    params: EventsSince;
    result: EventPage;
  };
  "events.breaks": {
    params: Selecting;
    result: Breaks;
  };
  "events.subscribe": {
    params: Subscribe;
    result: Done;
  };
  "events.wait": {
    params: WaitForEvent;
    result: Waited;
  };
  "logs.since": {
    params: LogsSince;
    result: LogPage;
  };
  "timeline.read": {
    params: ReadTimeline;
    result: TimelinePage;
  };
  "request.cancel": {
    params: CancelRequest;
    result: Cancelled;
  };
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Params".
 */
export interface Params {}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Hello".
 */
export interface Hello {
  version: string;
  pid: number;
  onDemand: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Status".
 */
export interface Status {
  version: string;
  pid: number;
  startedAt: string;
  wssPort: number;
  webPort: number;
  pinnedKeys: string[];
  sessions: SessionEntry[];
  pendingLinks: number;
  policy: {
    [k: string]: unknown;
  };
  audit: AuditStatus;
  store: StoreStatus;
  unapplied: ConfigChanges;
  mustPairAgain: string[];
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "SessionEntry".
 */
export interface SessionEntry {
  sessionId: string;
  alias: string;
  state: "active" | "suspended";
  device: {
    [k: string]: string;
  };
  createdAt: string;
  claimedAt: string;
  toolCount: number;
  latestSeq: number;
  run: number;
  suspendedAt?: string;
  suspendReason?: "app_backgrounded" | "app_closed" | "connection_lost" | "daemon_restart";
  serves?: boolean;
  pid?: number;
  user?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "AuditStatus".
 */
export interface AuditStatus {
  path: string;
  failedWrites: number;
  failedPrunes: number;
  retentionDays: number;
  files: number;
  bytes: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "StoreStatus".
 */
export interface StoreStatus {
  path: string;
  failedWrites: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "ConfigChanges".
 */
export interface ConfigChanges {
  reloadable: string[];
  needsRestart: string[];
  error?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Health".
 */
export interface Health {
  problems: string[];
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Done".
 */
export interface Done {
  ok: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CreateLink".
 */
export interface CreateLink {
  ttlSeconds?: number;
  addressOverride?: string;
  transport?: "native" | "web";
  alias?: string;
  app?: AppName;
  adbSerial?: string;
  forCaller?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "AppName".
 */
export interface AppName {
  project: string;
  name: string;
  pid?: number;
  peer?: string;
  formerAlias?: string;
  pins?: string[];
  passive?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "NewLink".
 */
export interface NewLink {
  sessionId: string;
  deepLinkPayload: string;
  endpoint: Endpoint;
  expiresAt: number;
  pin: string;
  hint?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Endpoint".
 */
export interface Endpoint {
  family: number;
  address: string;
  port: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Selecting".
 */
export interface Selecting {
  selector?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "WaitForSession".
 */
export interface WaitForSession {
  selector?: string;
  timeoutMs?: number;
  mayBeNew?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CheckedSession".
 */
export interface CheckedSession {
  session: SessionEntry;
  project?: string;
  passive?: boolean;
  answers?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "PairingEntry".
 */
export interface PairingEntry {
  sessionId: string;
  alias: string;
  device: {
    [k: string]: string;
  };
  lastUsedAt: string;
  expiresAt: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "PeerEntry".
 */
export interface PeerEntry {
  peer: string;
  project: string;
  state: "allowed" | "waiting";
  seenAt: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "AllowPeer".
 */
export interface AllowPeer {
  peer?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "ListTools".
 */
export interface ListTools {
  selector?: string;
  limit?: number;
  offset?: number;
  group?: string;
  filter?: string;
  hints?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "ToolPage".
 */
export interface ToolPage {
  tools: ListedTool[];
  total: number;
  groups: GroupTotal[];
  hint?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "ListedTool".
 */
export interface ListedTool {
  name: string;
  description: string;
  input_schema?: unknown;
  output_schema?: unknown;
  annotations?: Annotations;
  timeout_ms?: number;
  group: string | null;
  policy: "allow" | "deny" | "prompt";
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Annotations".
 */
export interface Annotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "GroupTotal".
 */
export interface GroupTotal {
  group: string | null;
  total: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "DescribeTool".
 */
export interface DescribeTool {
  selector?: string;
  name: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CallTool".
 */
export interface CallTool {
  selector?: string;
  name: string;
  args: unknown;
  timeoutMs?: number;
  caller?: "cli" | "client" | "inspector" | "mcp";
  tag?: string;
  consent?: "declined" | "elicitation";
  canAsk?: boolean;
  waitFor?: WaitFor;
  notices?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "WaitFor".
 */
export interface WaitFor {
  name: string;
  timeoutMs?: number;
  payloadMaxBytes?: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Called".
 */
export interface Called {
  result: unknown;
  callId: string;
  cursor: number;
  hint?: string;
  problems?: Digest;
  event?: AppEvent;
  dropped?: number;
  interruptedAfter?: number;
  relaunchedAfter?: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Digest".
 */
export interface Digest {
  errors: number;
  warnings: number;
  lines: string[];
  since: number;
  dropped?: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "AppEvent".
 */
export interface AppEvent {
  kind: "app_event";
  sessionId: string;
  alias: string;
  ts: number;
  seq: number;
  data: EventData;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "EventData".
 */
export interface EventData {
  name: string;
  ts: number;
  truncated?: boolean;
  payloadBytes?: number;
  payloadPreview?: string;
  payloadError?: string;
  payload?: unknown;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CancelCall".
 */
export interface CancelCall {
  selector?: string;
  callId: string;
  reason?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Cancelled".
 */
export interface Cancelled {
  cancelled: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "ListEvents".
 */
export interface ListEvents {
  selector?: string;
  limit?: number;
  offset?: number;
  name?: string;
  hints?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "DeclaredEvents".
 */
export interface DeclaredEvents {
  events: EventDescriptor[];
  total: number;
  hint?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "EventDescriptor".
 */
export interface EventDescriptor {
  name: string;
  description: string;
  payload_schema?: unknown;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "EventsSince".
 */
export interface EventsSince {
  selector?: string;
  since?: number;
  run?: number;
  limit?: number;
  last?: number;
  name?: string;
  maxBytes?: number;
  hints?: boolean;
  payloadMaxBytes?: number;
  settled?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "EventPage".
 */
export interface EventPage {
  events: AppEvent[];
  cursor: number;
  dropped: number;
  remaining: number;
  interruptedAfter?: number;
  relaunchedAfter?: number;
  omitted?: number;
  hint?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Breaks".
 */
export interface Breaks {
  run: number;
  relaunches: Break[];
  interruptions: Break[];
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Break".
 */
export interface Break {
  after: number;
  run: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Subscribe".
 */
export interface Subscribe {
  sessionSelector?: string;
  kinds?: (
    | "app_event"
    | "call_state"
    | "daemon_started"
    | "events_changed"
    | "link_created"
    | "link_expired"
    | "session_claimed"
    | "session_expired"
    | "session_renamed"
    | "session_resumed"
    | "session_revoked"
    | "session_suspended"
    | "tool_call_finished"
    | "tool_call_progress"
    | "tool_call_started"
    | "tools_changed"
  )[];
  name?: string;
  payloadMaxBytes?: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "WaitForEvent".
 */
export interface WaitForEvent {
  name: string;
  timeoutMs?: number;
  payloadMaxBytes?: number;
  selector?: string;
  since?: number;
  run?: number;
  notices?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Waited".
 */
export interface Waited {
  event: AppEvent;
  dropped: number;
  interruptedAfter?: number;
  relaunchedAfter?: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "LogsSince".
 */
export interface LogsSince {
  selector?: string;
  since?: number;
  run?: number;
  limit?: number;
  last?: number;
  name?: string;
  maxBytes?: number;
  hints?: boolean;
  problems?: boolean;
  waitMs?: number;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "LogPage".
 */
export interface LogPage {
  logs: LogEntry[];
  sessionId: string;
  alias: string;
  run: number;
  cursor: number;
  dropped: number;
  remaining: number;
  interruptedAfter?: number;
  relaunchedAfter?: number;
  omitted?: number;
  hint?: string;
  relaunches?: number[];
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "LogEntry".
 */
export interface LogEntry {
  seq: number;
  run: number;
  ts: number;
  name: string;
  level: "debug" | "error" | "info" | "warn";
  message: string;
  stack?: string[];
  count?: number;
  request?: LoggedRequest;
  serving?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "LoggedRequest".
 */
export interface LoggedRequest {
  method: string;
  url: string;
  ms: number;
  status?: number;
  bytes?: number;
  body?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "ReadTimeline".
 */
export interface ReadTimeline {
  selector?: string;
  cursor?: string;
  since?: number;
  kinds?: ("call" | "event" | "gap" | "log" | "relaunch")[];
  name?: string;
  text?: string;
  problems?: boolean;
  limit?: number;
  last?: number;
  maxBytes?: number;
  payloadMaxBytes?: number;
  waitMs?: number;
  follow?: boolean;
  settled?: boolean;
  skipExpired?: boolean;
  redactEvents?: boolean;
  hints?: boolean;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "TimelinePage".
 */
export interface TimelinePage {
  entries: (CallEntry | EventEntry | LoggedEntry | RelaunchEntry | GapEntry)[];
  cursor: string;
  dropped: number;
  remaining: number;
  omitted?: number;
  sessionId?: string;
  ended?: boolean;
  hint?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CallEntry".
 */
export interface CallEntry {
  kind: "call";
  alias: string;
  sessionId: string;
  run: number;
  ts: number;
  seq: number;
  callId: string;
  name: string;
  caller: "cli" | "client" | "inspector" | "mcp";
  durationMs: number;
  outcome?: "cancelled" | "denied" | "error" | "ok";
  truncated?: boolean;
  args?: unknown;
  argsBytes?: number;
  argsPreview?: string;
  result?: unknown;
  resultBytes?: number;
  resultPreview?: string;
  error?: CallError;
  problems?: Digest;
  waitFor?: string;
  tag?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CallError".
 */
export interface CallError {
  type: string;
  message: string;
  details?: unknown;
  detailsBytes?: number;
  detailsPreview?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "EventEntry".
 */
export interface EventEntry {
  kind: "event";
  alias: string;
  sessionId: string;
  run: number;
  ts: number;
  seq: number;
  receivedAt: number;
  name: string;
  truncated?: boolean;
  payloadBytes?: number;
  payloadPreview?: string;
  payloadError?: string;
  payload?: unknown;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "LoggedEntry".
 */
export interface LoggedEntry {
  kind: "log";
  alias: string;
  sessionId: string;
  run: number;
  ts: number;
  seq: number;
  name: string;
  level: "debug" | "error" | "info" | "warn";
  message: string;
  stack?: string[];
  count?: number;
  request?: LoggedRequest;
  serving?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "RelaunchEntry".
 */
export interface RelaunchEntry {
  kind: "relaunch";
  alias: string;
  sessionId: string;
  run: number;
  ts: number;
  after: {
    [k: string]: number;
  };
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "GapEntry".
 */
export interface GapEntry {
  kind: "gap";
  alias: string;
  sessionId: string;
  run: number;
  ts: number;
  reason: "dropped" | "interrupted" | "session_gone";
  of: ("call" | "event" | "log")[];
  message: string;
  dropped?: number;
  after?: {
    [k: string]: number;
  };
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "CancelRequest".
 */
export interface CancelRequest {
  id: number | string | null;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "DaemonEvent".
 */
export interface DaemonEvent {
  kind:
    | "app_event"
    | "call_state"
    | "daemon_started"
    | "events_changed"
    | "link_created"
    | "link_expired"
    | "session_claimed"
    | "session_expired"
    | "session_renamed"
    | "session_resumed"
    | "session_revoked"
    | "session_suspended"
    | "tool_call_finished"
    | "tool_call_progress"
    | "tool_call_started"
    | "tools_changed";
  ts: number;
  seq: number;
  data: unknown;
  sessionId?: string;
  alias?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Failure".
 */
export interface Failure {
  code: number;
  message: string;
  data: FailureData;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "FailureData".
 */
export interface FailureData {
  type: string;
  details?: unknown;
  problems?: Digest;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Notice".
 */
export interface Notice {
  request: number | string | null;
  progress?: Progress;
  hint?: string;
  waiting?: Waiting;
  page?: TimelinePage;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Progress".
 */
export interface Progress {
  progress?: number;
  message?: string;
}
/**
 * This interface was referenced by `ControlMethods`'s JSON-Schema
 * via the `definition` "Waiting".
 */
export interface Waiting {
  selector: string;
  run: number;
  since?: number;
  call?: Called;
}
