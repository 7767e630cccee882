import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { join, sep } from "node:path";
import { optedInPlatforms } from "../native/expo-opt-in";
import { isTurnedOff } from "../node/state-dir";
import { createRelay } from "../relay/index.js";
import { LIVE_CONDITION } from "../strip/scripts";
import { resolveMarked, stopIfToolsShip, type Graph, type Resolve } from "./metro-imports";
import type { Settings } from "./metro-transformer";
import type { PluginOptions } from "./options";
import { hashOf } from "./tools-file";
import { cannotConnect } from "./unserved";
import { attachInFront, serverOf } from "./upgrades";

const TRANSFORMER = join(__dirname, "metro-transformer.js");
const PRELUDES = { native: join(__dirname, "native-prelude.js"), web: join(__dirname, "page-prelude.js") };
// Expo sets no "development" condition for the web, so the package's exports would give it the inert entries.
const LIVE_ON_THE_WEB = new Map([
  ["appduct", "page.development.mjs"],
  ["appduct/react", "react.mjs"],
]);

/** The parts of Metro's own types that are used here. The package does not depend on Metro. */
interface MetroConfig {
  projectRoot?: string;
  transformerPath?: string;
  transformer?: object;
  resolver?: {
    emptyModulePath?: string;
    resolveRequest?: Resolve | null;
    unstable_conditionNames?: string[];
    unstable_conditionsByPlatform?: Record<string, string[]>;
  };
  serializer?: {
    getModulesRunBeforeMainModule?: (entry: string) => string[];
    experimentalSerializerHook?: (graph: Graph, delta: unknown) => unknown;
  };
  symbolicator?: { customizeFrame?: (frame: { file?: string | null }) => unknown };
  server?: { enhanceMiddleware?: (middleware: unknown, metro: unknown) => unknown };
}

/**
 * Connects each app that Metro serves to the daemon, and keeps tools and events out of production bundles.
 * Takes the whole config, defaults included, or a promise of it.
 */
export function withAppduct<Config extends object>(config: Config, options: PluginOptions = {}): Config {
  if (config instanceof Promise) return config.then((given: object) => withAppduct(given, options)) as Config;
  const { projectRoot, transformerPath, transformer, resolver, serializer } = config as MetroConfig;
  if (!projectRoot || !transformerPath) {
    throw new TypeError("withAppduct needs Metro's whole config: wrap what getDefaultConfig or mergeConfig returns.");
  }
  const livePlatforms = optedInPlatforms(projectRoot);
  const conditions = { ...resolver?.unstable_conditionsByPlatform };
  for (const platform of livePlatforms) conditions[platform] = [...(conditions[platform] ?? []), LIVE_CONDITION];
  // The default transformer is named as a package of Metro's, which the project cannot see unless it is hoisted.
  const paths = [projectRoot, resolver?.emptyModulePath ?? projectRoot];
  const appduct: Settings = {
    transformerPath: createRequire(__filename).resolve(transformerPath, { paths }),
    preludes: PRELUDES,
    forPreludes: { observe: options.observe ?? true, root: join(projectRoot, sep) },
    startUpModules: isTurnedOff() ? [] : (serializer?.getModulesRunBeforeMainModule?.("index.js") ?? []),
    strip: !resolver?.unstable_conditionNames?.includes(LIVE_CONDITION),
    livePlatforms,
    version: hashOf(readFileSync(TRANSFORMER), readFileSync(join(__dirname, "strip.js"))),
  };
  const resolve: Resolve = resolver?.resolveRequest ?? ((context, ...rest) => context.resolveRequest(context, ...rest));
  const stripping = {
    ...config,
    transformerPath: TRANSFORMER,
    transformer: { ...transformer, appduct },
    resolver: { ...resolver, unstable_conditionsByPlatform: conditions, resolveRequest: resolveMarked(resolve) },
    serializer: {
      ...serializer,
      experimentalSerializerHook(graph: Graph, delta: unknown) {
        if (!graph.transformOptions.dev) stopIfToolsShip(graph);
        return serializer?.experimentalSerializerHook?.(graph, delta);
      },
    },
  };
  if (isTurnedOff()) return stripping;
  if (appduct.startUpModules.length > 0) return { ...stripping, ...connectApps(stripping, projectRoot) };
  const cause = "Metro's config lists no module in serializer.getModulesRunBeforeMainModule";
  const line = `${cannotConnect(cause)} For a phone, run \`appduct sessions link\`.`;
  return { ...stripping, server: onServing(config, () => console.warn(line)) };
}

/** Metro's settings for its server, with an action for when it is about to serve. */
function onServing({ server }: MetroConfig, action: () => void): MetroConfig["server"] {
  return {
    ...server,
    enhanceMiddleware(middleware, metro) {
      action();
      return server?.enhanceMiddleware?.(middleware, metro) ?? middleware;
    },
  };
}

function connectApps(config: MetroConfig, root: string): MetroConfig {
  const { transformer, resolver, serializer, symbolicator } = config;
  return {
    // The prelude finds the file for tools this way. Expo has it on already.
    transformer: { ...transformer, unstable_allowRequireContext: true },
    resolver: { ...resolver, resolveRequest: liveOnTheWeb(resolver!.resolveRequest!) },
    serializer: {
      ...serializer,
      getModulesRunBeforeMainModule: (entry) => [
        ...serializer!.getModulesRunBeforeMainModule!(entry),
        ...Object.values(PRELUDES),
      ],
    },
    symbolicator: {
      ...symbolicator,
      // LogBox would show the hook on the console as the place of each warning.
      customizeFrame: (frame: { file?: string | null }) =>
        frame.file?.startsWith(__dirname + sep) ? { collapse: true } : symbolicator?.customizeFrame?.(frame),
    },
    server: onServing(config, () => startRelay(root)),
  };
}

/**
 * Metro shows a config its server only through a plain request, and an app that outlives a restart sends none.
 * Node announces each connection, though, with its server.
 */
function startRelay(root: string): void {
  // Metro answers to any Host. One that does not name this machine still waits to be allowed.
  const relay = createRelay({ root, allowsHost: () => true });
  subscribe("net.server.socket", (message) => {
    const server = serverOf((message as { socket: Socket }).socket);
    if (server.listenerCount("upgrade") > 0) attachInFront(server, relay);
  });
}

function liveOnTheWeb(theirs: Resolve): Resolve {
  return (context, name, platform) => {
    const file = LIVE_ON_THE_WEB.get(name);
    const inBrowser = platform === "web" && (context.customResolverOptions?.environment ?? "client") === "client";
    if (file && inBrowser && context.dev) return { type: "sourceFile", filePath: join(__dirname, file) };
    return theirs(context, name, platform);
  };
}
