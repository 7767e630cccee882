// What the server sends: see api.py and calls.py. Users' JSON comes as text.

interface Session {
  sessionId: string;
  alias: string;
  state: "active" | "suspended";
  device: Record<string, string>;
  claimedAt: string;
  toolCount: number;
  run: number;
  suspendedAt?: string;
  suspendReason?: string;
  /** Changes whenever its tools or declared events may have. */
  registries: string;
}

interface Peer {
  peer: string;
  project: string;
  state: "waiting" | "allowed";
}

interface Overview {
  /** The daemon's version, if it is not the inspector's. */
  otherVersion: string | null;
  sessions: Session[];
  peers: Peer[];
  pairings: { sessionId: string; alias: string; device: Record<string, string>; lastUsedAt: string }[];
  socket: string | null;
  stateDir: string | null;
  shell: "sh" | "powershell";
}

/** Where the contract allows any JSON, the page gets its text. */
type AsText<T> = unknown extends T ? string : T extends object ? { [Key in keyof T]: AsText<T[Key]> } : T;

type ReadTimeline = import("../../../sdk/js/src/node/contract").ReadTimeline;
type TimelinePage = AsText<import("../../../sdk/js/src/node/contract").TimelinePage>;
type Entry = TimelinePage["entries"][number];

type Row = Entry & {
  /** Its place in the page's timeline. */
  order: number;
  /** Where the read that gave it began, and so where to look for it again. */
  from?: ReadTimeline;
  /** For a call: the daemon lost it while it ran, so nobody will say how it ended. */
  isLost?: boolean;
};
type CallRow = Row & { kind: "call" };
type EventRow = Row & { kind: "event" };
type LogRow = Row & { kind: "log" };
type GapRow = Row & { kind: "gap" };
type LoggedRequest = NonNullable<LogRow["request"]>;
type Lane = GapRow["of"][number];
type Policy = "allow" | "prompt" | "deny";

interface OwnCall {
  tag: string;
  session: string;
  name: string;
  args: string;
  waitFor: string;
  isOver?: boolean;
  durationMs?: number;
  progress?: { progress?: number; message?: string };
  result?: string;
  event?: { name: string; payload: string; payloadError?: string };
  hasGap?: boolean;
  error?: { type: string; message: string; details?: string };
  hint?: string;
  problems?: { lines: string[] };
}

interface ListedTool {
  name: string;
  summary: string;
  group: string | null;
  policy: Policy;
}

interface Tool {
  name: string;
  description: string;
  policy: Policy;
  annotations: Record<string, boolean>;
  signature: string;
  inputSchema: string;
  outputSchema: string;
}

interface DeclaredEvent {
  name: string;
  description: string;
  signature: string;
  schema: string;
}

interface Answers {
  overview: Overview;
  "daemon.start": null;
  pair: { sessionId: string; link: string; expiresAt: number; note: string; qr: string };
  "timeline.read": TimelinePage;
  export: string;
  "events.list": { events: DeclaredEvent[]; total: number };
  "tools.list": { tools: ListedTool[]; total: number };
  "tools.describe": Tool;
  "call.start": OwnCall;
  "call.find": OwnCall;
  "call.cancel": OwnCall;
  "sessions.describe": Session;
  "sessions.revoke": object;
  "peers.allow": Peer[];
}

type Child = Node | string | false | null | undefined;

type Filter = Record<Lane | "problems", boolean> & { pattern: string; text: string };

/** What the Timeline panel shows: a running daemon's timeline, or a report's. */
interface TimelineSource {
  feed: Pick<import("./feed.js").Feed, "recording" | "hasRead" | "problem" | "finds" | "found">;
  /** Whether it is of more than one session. */
  isMerged: boolean;
  filter: Filter;
  setFilter(changes: Partial<Filter>): void;
  /** An open row's values, and what can be done with it. */
  partsOf(row: Row): Child[];
  /** What goes under the list. `held` gives the rows on view, while newer ones are kept out. */
  actions?(held: () => Row[] | undefined): Child;
}

interface Panel {
  element: HTMLElement;
  /** Called while the panel is shown, whenever anything may have changed. */
  update(): void;
  /** Called when it has been put back in the document. */
  shown?(): void;
}
