// The ways to a client: by a session that exists, or by a new link.
import { parseObject } from "../core/json";
import type { TimelinePage } from "../node/contract";
import { cancellation, ControlError } from "../node/control-error";
import { Channel } from "./channel";
import { Client, type Abortable } from "./client";
import type { AppNamed } from "./declared";
import { checkOptions, invalid, onBehalfOf } from "./entry";
import type { Session } from "./results";
import { findSession, keepWaiting, read } from "./retrying";
import { readTimeline, TIMELINE_OPTIONS, type TimelineOptions } from "./timeline";

export interface DaemonOptions extends Abortable {
  /** The daemon's state directory: `APPDUCT_STATE_DIR`, or else `~/.appduct`, when left out. */
  stateDir?: string | undefined;
}

/** Those of `appduct sessions link`, where `target` is `--open`. */
export interface LinkOptions extends DaemonOptions {
  target?: "android" | "ios-sim" | "ios-device" | "web" | undefined;
  url?: string | undefined;
  device?: string | undefined;
  appId?: string | undefined;
  relaunch?: boolean | undefined;
  scheme?: string | undefined;
  transport?: "native" | "web" | undefined;
  ttlSeconds?: number | undefined;
  alias?: string | undefined;
}

/** Pairs one app, once, until the Unix second `expiresAt`. */
export interface Link {
  sessionId: string;
  /** For a page, its URL. */
  deepLink: string;
  /** For a page that is already open. */
  script?: string | undefined;
  expiresAt: number;
  pin?: string | undefined;
  deliveredTo?: string | undefined;
  stateDir: string;
}

type PrintedLink = Omit<Link, "deliveredTo" | "stateDir"> & { url?: string; target?: string };

const LINK_FLAGS = {
  target: "open",
  device: "device",
  appId: "app-id",
  scheme: "scheme",
  transport: "transport",
  ttlSeconds: "ttl",
  alias: "alias",
} as const;
const FLAGGED = Object.keys(LINK_FLAGS) as (keyof typeof LINK_FLAGS)[];

/** A client of the session with this id or alias, or of the only session. */
export function connect<Alias extends string = string>(
  selector?: Alias,
  options: DaemonOptions = {},
): Promise<Client<AppNamed<Alias>>> {
  return onBehalfOf(connect, () => {
    checkOptions(options, "stateDir", "signal");
    return clientOf(options.stateDir, (channel) => findSession(channel, selector, options.signal));
  });
}

/** Every session of the daemon, active or suspended. */
export function sessions(options: DaemonOptions = {}): Promise<Session[]> {
  return onBehalfOf(sessions, () => {
    checkOptions(options, "stateDir", "signal");
    const channel = new Channel(options.stateDir);
    return read(channel, "sessions.list", {}, options.signal).finally(() => channel.close());
  });
}

/** The timeline of the session with this id or alias, even if it has expired, or else of every session. */
export function timeline(selector?: string, options: DaemonOptions & TimelineOptions = {}): Promise<TimelinePage> {
  return onBehalfOf(timeline, () => {
    checkOptions(options, ...TIMELINE_OPTIONS, "stateDir", "signal");
    const { stateDir, ...query } = options;
    const channel = new Channel(stateDir);
    return readTimeline(channel, selector, query).finally(() => channel.close());
  });
}

/** A new link, opened on `target` if there is one. The `appduct` command makes and delivers it. */
export function link(options: LinkOptions = {}): Promise<Link> {
  return onBehalfOf(link, async () => {
    checkOptions(options, ...FLAGGED, "url", "relaunch", "stateDir", "signal");
    const { signal, url: page } = options;
    const { locator } = new Channel(options.stateDir);
    const args = FLAGGED.filter((key) => options[key] !== undefined).map(
      (key) => `--${LINK_FLAGS[key]}=${options[key]}`,
    );
    if (options.relaunch) args.push("--relaunch");
    if (page !== undefined) args.push("--", page);
    const { stdout, stderr, failure } = await locator.run(["sessions", "link", "--json", ...args], signal);
    if (signal?.aborted) throw cancellation(signal);
    const { data, error } = (parseObject(stdout) ?? {}) as { data?: PrintedLink; error?: ControlError };
    if (error) throw new ControlError(error.type, error.message, error.details);
    if (!data) throw new ControlError("connection_error", failure || "The command gave no link.");
    if (stderr) console.warn(`[appduct] ${stderr.trim()}`);
    const { sessionId, url, deepLink, script, expiresAt, pin, target } = data;
    return {
      sessionId,
      deepLink: url ?? deepLink,
      script,
      expiresAt,
      pin,
      deliveredTo: target,
      stateDir: locator.state.path,
    };
  });
}

/** A client, once an app has connected and has its tools: that of a link, an id or an alias, or any. */
export function waitForSession<Alias extends string = string>(
  wanted?: Link | Alias,
  options: DaemonOptions & { timeoutMs?: number | undefined } = {},
): Promise<Client<AppNamed<Alias>>> {
  return onBehalfOf(waitForSession, () => {
    checkOptions(options, "timeoutMs", "stateDir", "signal");
    const { sessionId, stateDir } =
      typeof wanted === "string" ? { sessionId: wanted, stateDir: undefined } : { ...wanted };
    if (wanted !== undefined && sessionId === undefined) throw invalid("Wait for a link, or for an id or an alias.");
    const params = { selector: sessionId, mayBeNew: typeof wanted === "string", timeoutMs: options.timeoutMs };
    return clientOf(options.stateDir ?? stateDir, (channel) =>
      keepWaiting(channel, "sessions.wait", params, { signal: options.signal }),
    );
  });
}

async function clientOf<App>(
  stateDir: string | undefined,
  find: (channel: Channel) => Promise<Session>,
): Promise<Client<App>> {
  const channel = new Channel(stateDir);
  try {
    const { sessionId, alias } = await find(channel);
    return new Client(channel, { sessionId, alias, find: () => Promise.resolve(sessionId) });
  } catch (error) {
    channel.close();
    throw error;
  }
}
