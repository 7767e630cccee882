import type {
  Appduct,
  AppductError,
  ConnectOptions,
  Disposer,
  EventDeclaration,
  LogLevel,
  Options,
  Schema,
  Store,
} from "../types";
import type { AnyTool } from "./calls";
import type { Client } from "./client";
import { describeEvent, describeTool, type Descriptor } from "./descriptors";
import { failure, messageOf } from "./errors";
import { HotModules } from "./hot-modules";
import { LOG_LEVELS } from "./logs";
import { checkOptions } from "./options";
import type { Pairing } from "./pairing";
import type { Registry } from "./registry";
import { storeTool } from "./store-tool";
import { expose } from "./stores";
import { isText } from "./text";
import { warnAboutPost } from "./warnings";

/** Connects a page or a phone through the relay at `url`, in its dev server, unless it has a link or a session. */
export type RelayEntry = (url: string, defaultModel?: string) => void;

/** The public functions, and those that the package's other entries reach through `sharedApi`. */
export interface CoreApi extends Omit<Appduct, "observe"> {
  readonly connectThroughRelay: RelayEntry;
  readonly report: (error: AppductError) => void;
  readonly client: Client;
  readonly modules: HotModules;
}

/** `connectLocally` is given by a host that can reach the control socket, and so needs no link. */
export function createApi(
  client: Client,
  pairing: Pairing,
  connectLocally?: (options?: ConnectOptions) => Promise<boolean>,
): CoreApi {
  const warns = () => client.host.development && !client.isUnwanted;
  const stores = new Map<string, Disposer>();
  const modules = new HotModules((action) => client.host.clock.after(0, action));

  function register<Definition>(registry: Registry<Definition>, descriptor: Descriptor, definition: Definition) {
    const dispose = () => registry.remove(descriptor.name, dispose);
    registry.put({ owner: dispose, descriptor, definition });
    modules.note(`${registry.kind}:${descriptor.name}`, dispose);
    if (warns()) descriptor.notes.forEach((note) => client.warn(note));
    return dispose;
  }

  function registerTool(tool: AnyTool) {
    const dispose = register(client.tools, describeTool(tool), tool);
    const { name } = tool;
    const update = (next: AnyTool) => {
      const descriptor = describeTool(next);
      if (descriptor.name !== name) throw new TypeError(`Invalid update of tool "${name}": name cannot change.`);
      if (client.tools.find(name)?.owner !== dispose) return;
      client.tools.put({ owner: dispose, descriptor, definition: next });
    };
    return Object.assign(dispose, { update });
  }

  function registerEvent(event: EventDeclaration<Schema>) {
    const dispose = register(client.events, describeEvent(event), event);
    const { name } = event;
    return Object.assign(dispose, { post: (payload?: unknown) => postEvent(name, payload) });
  }

  function postEvent(name: string, payload?: unknown): void {
    client.run.post(name, payload);
    if (warns() && isText(name)) warnAboutPost(name, payload, client.events.find(name)?.definition, client);
  }

  function log(level: LogLevel, message: string): void {
    const isLevel = LOG_LEVELS.includes(level);
    const text = typeof message === "string" ? message : messageOf(message);
    client.run.logs.record({ name: "log", level: isLevel ? level : "info", message: text });
    if (!isLevel) client.report(failure("invalid_log", `A log's level must be one of ${LOG_LEVELS.join(", ")}.`));
  }

  function exposeStore(name: string, store: Store): Disposer {
    const { getState, follow } = expose(name, store, client);
    const withdraw = registerTool(storeTool(name, getState));
    // A module that is reloaded in place exposes its store again.
    stores.get(name)?.();
    const unsubscribe = follow();
    stores.set(name, unsubscribe);
    const dispose = () => {
      withdraw();
      unsubscribe();
      if (stores.get(name) === unsubscribe) stores.delete(name);
    };
    modules.note(`tool:store_${name}`, dispose);
    return dispose;
  }

  function configure(options: Options): void {
    checkOptions(options);
    client.options = { ...client.options, ...options };
    if (options.storage) pairing.useStorage(options.storage);
  }

  return {
    registerTool,
    registerEvent,
    postEvent,
    log,
    exposeStore,
    connect: (given) => (connectLocally && typeof given !== "string" ? connectLocally(given) : pairing.connect(given)),
    disconnect: () => pairing.disconnect(),
    configure,
    getState: () => client.state,
    onStateChange: (listener) => client.states.add(listener),
    onError: (listener) => client.errors.add(listener),
    connectThroughRelay: (url, defaultModel) => pairing.useRelay(url, defaultModel),
    report: client.report,
    client,
    modules,
  };
}
