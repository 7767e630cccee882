declare global {
  // Merges with the host's own declaration, so that the core compiles with no platform types.
  // eslint-disable-next-line @typescript-eslint/no-empty-object-type
  interface AbortSignal {}
}

/** The part of Standard Schema v1, and of Standard JSON Schema v1, that this SDK uses. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly validate: (value: unknown) => Checked<Output> | Promise<Checked<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly jsonSchema?: Record<"input" | "output", (options: { target: "draft-2020-12" }) => unknown>;
  };
}

export type Checked<Value> =
  { readonly value: Value; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type JsonSchema = Readonly<Record<string, unknown>>;
export type Schema = StandardSchema | JsonSchema;

type Infer<S, Side extends "input" | "output", Otherwise> = S extends StandardSchema
  ? NonNullable<S["~standard"]["types"]>[Side]
  : Otherwise;

export interface ToolContext {
  /** Aborted at the deadline, when the caller cancels, and when the socket is lost. */
  readonly signal: AbortSignal;
  readonly reportProgress: (progress?: number, message?: string) => void;
}

export interface Tool<Input extends Schema = JsonSchema, Output extends Schema = JsonSchema> {
  /** 1 to 64 of `a-z`, `A-Z`, `0-9`, `_` and `-`. */
  name: string;
  description: string;
  inputSchema?: Input | undefined;
  outputSchema?: Output | undefined;
  annotations?: { readOnlyHint?: boolean; destructiveHint?: boolean; idempotentHint?: boolean } | undefined;
  /** The handler's deadline: 10,000 when left out. */
  timeoutMs?: number | undefined;
  /** One or two name-like segments, joined by `/`. */
  group?: string | undefined;
  handler: (
    args: Infer<Input, "output", Record<string, unknown>>,
    context: ToolContext,
  ) => Infer<Output, "input", unknown> | Promise<Infer<Output, "input", unknown>>;
}

export interface EventDeclaration<Payload extends Schema = JsonSchema> {
  name: string;
  description: string;
  payloadSchema?: Payload | undefined;
}

export type Disposer = () => void;

/** Call it to remove the tool. */
export interface ToolRegistration extends Disposer {
  /** Swaps in a new definition of the same name. The daemon hears only of a changed descriptor. */
  update<Input extends Schema = JsonSchema, Output extends Schema = JsonSchema>(tool: Tool<Input, Output>): void;
}

/** Call it to remove the declaration. */
export interface EventRegistration<Payload = unknown> extends Disposer {
  /** `postEvent` with this event's name and payload type. */
  readonly post: (...payload: undefined extends Payload ? [payload?: Payload] : [payload: Payload]) => void;
}

/** `inert` is the only state of a production build that has not opted in. */
export type State = "inert" | "idle" | "connecting" | "active" | "reconnecting" | "closed";

export type ErrorCode =
  | "invalid_link"
  | "link_expired"
  | "untrusted_link"
  | "cannot_pin"
  | "pin_mismatch"
  | "unproven_daemon"
  | "connect_failed"
  | "session_closed"
  | "grace_expired"
  | "invalid_tool"
  | "invalid_event"
  | "invalid_log"
  | "event_dropped"
  | "storage_failed";

export interface AppductError extends Error {
  readonly code: ErrorCode;
}

/** The shape of `sessionStorage` and of React Native's AsyncStorage. */
export interface SessionStorage {
  getItem(key: string): string | null | Promise<string | null>;
  setItem(key: string, value: string): unknown;
  removeItem(key: string): unknown;
}

export interface Device {
  manufacturer?: string | undefined;
  /** The session's alias is made from this. */
  model?: string | undefined;
  os?: string | undefined;
}

export interface Options {
  device?: Device;
  /** The daemon keys that this app trusts, in place of a link's pin. Node only. */
  pins?: readonly string[];
  /** Keeps the pairing, so that the app reconnects after a reload or a relaunch with no new link. */
  storage?: SessionStorage;
}

/** For a Node program that connects with no link. */
export interface ConnectOptions {
  /** The session's alias, in place of the one made from the device's model. */
  alias?: string | undefined;
  /** The daemon's state directory: `APPDUCT_STATE_DIR`, or else `~/.appduct`, when left out. */
  stateDir?: string | undefined;
  /**
   * Whether the program is in development: true connects, and false does not. When left out, it connects if `NODE_ENV`
   * is `development`, or if someone uses appduct on this machine.
   */
  dev?: boolean | undefined;
}

/** `warn` and `error` are problems, which a call's answer tells of. */
export type LogLevel = "debug" | "info" | "warn" | "error";

/** A Redux, Zustand, Pinia, Svelte or MobX store, or any other object that holds state. */
export type Store = object;

export interface Appduct {
  registerTool: <Input extends Schema = JsonSchema, Output extends Schema = JsonSchema>(
    tool: Tool<Input, Output>,
  ) => ToolRegistration;
  registerEvent: <Payload extends Schema = JsonSchema>(
    event: EventDeclaration<Payload>,
  ) => EventRegistration<Infer<Payload, "input", unknown>>;
  postEvent: (name: string, payload?: unknown) => void;
  log: (level: LogLevel, message: string) => void;
  observe: () => void;
  exposeStore: (name: string, store: Store) => Disposer;
  connect: (linkOrOptions?: string | ConnectOptions) => Promise<boolean>;
  disconnect: () => void;
  configure: (options: Options) => void;
  getState: () => State;
  onStateChange: (listener: (state: State) => void) => Disposer;
  onError: (listener: (error: AppductError) => void) => Disposer;
}
