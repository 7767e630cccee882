export type { CallEntry, EventEntry, GapEntry, LoggedEntry, RelaunchEntry, TimelinePage } from "../node/contract";
export type { Digest, LogEntry, LogPage, Progress } from "../node/contract";
export type { Abortable, CallOptions, Client, LogOptions, PageOptions, WaitOptions } from "./client";
export { connect, link, sessions, timeline, waitForSession } from "./connecting";
export type { DaemonOptions, Link, LinkOptions } from "./connecting";
export type { Apps, Events, Tools } from "./declared";
export * from "./errors";
export type {
  AppEvent,
  DeclaredEvent,
  EventPage,
  FullAppEvent,
  Gaps,
  ListedTool,
  Session,
  TruncatedAppEvent,
} from "./results";
export type { TimelineEntry, TimelineOptions } from "./timeline";
