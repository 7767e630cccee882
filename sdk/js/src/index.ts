import { start } from "#host";
import type { Appduct } from "./types";

export { redirectSystemPath } from "./expo-router";
export type {
  Appduct,
  AppductError,
  ConnectOptions,
  Device,
  Disposer,
  ErrorCode,
  EventDeclaration,
  EventRegistration,
  JsonSchema,
  LogLevel,
  Options,
  Schema,
  SessionStorage,
  StandardSchema,
  State,
  Store,
  Tool,
  ToolContext,
  ToolRegistration,
} from "./types";

const api = start(IS_DEVELOPMENT);

/** Throws a TypeError that names the field when the definition is invalid. */
export const registerTool: Appduct["registerTool"] = api.registerTool;
/** Throws a TypeError that names the field when the declaration is invalid. */
export const registerEvent: Appduct["registerEvent"] = api.registerEvent;
/** Never throws or waits. An event whose payload cannot be sent goes without it, and the error listener hears why. */
export const postEvent: Appduct["postEvent"] = api.postEvent;
/** Adds a line to the app's logs, and not to its console. Never throws or waits. */
export const log: Appduct["log"] = api.log;
/** Records the console, errors, requests and navigation from now on, as logs. The dev-server plugins call it. */
export const observe: Appduct["observe"] = api.observe;
/** Offers the tool `store_<name>`, which reads a store, and logs which of its keys change. */
export const exposeStore: Appduct["exposeStore"] = api.exposeStore;
/**
 * Resolves to whether the session became active. Never rejects: the cause goes to the error listener. In Node it needs
 * no link: it then waits about 2 s at most, and goes on trying in the background.
 */
export const connect: Appduct["connect"] = api.connect;
export const disconnect: Appduct["disconnect"] = api.disconnect;
export const configure: Appduct["configure"] = api.configure;
export const getState: Appduct["getState"] = api.getState;
export const onStateChange: Appduct["onStateChange"] = api.onStateChange;
/** With no listener, errors are logged as warnings. */
export const onError: Appduct["onError"] = api.onError;
