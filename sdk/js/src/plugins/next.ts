import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage, Server } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { observeNext } from "../dev-server/index.js";
import { isTurnedOff } from "../node/state-dir";
import { createRelay, type Relay } from "../relay/index.js";
import { LIVE_CONDITION, MAY_REGISTER, SCRIPT_EXTENSIONS } from "../strip/index.js";
import type { PluginOptions } from "./options";
import { attachInFront } from "./upgrades";

const STRIP_LOADER = join(__dirname, "next-loader.js");
const ENTRY_LOADER = join(__dirname, "next-entry-loader.js");
const ENTRY = "appduct-next-entry.js";

/** The parts of Next's and webpack's own types that are used here. The package depends on neither. */
interface NextConfig {
  allowedDevOrigins?: string[];
  basePath?: string;
  instrumentationClientInject?: string[];
  serverExternalPackages?: string[];
  transpilePackages?: string[];
  turbopack?: { rules?: Record<string, unknown> };
  webpack?: ((config: WebpackConfig, context: unknown) => WebpackConfig) | null;
}

interface WebpackConfig {
  module: { rules: unknown[] };
  resolve: { conditionNames?: string[] };
}

/**
 * Connects each page to the daemon under `next dev`, and keeps tools and events out of what `next build` writes.
 * Takes the config as an object, a promise or a function, and returns the same kind.
 */
export function withAppduct<Config extends object>(config: Config = {} as Config, options: PluginOptions = {}): Config {
  if (typeof config === "function") {
    return ((...args: unknown[]) =>
      withAppduct((config as (...args: unknown[]) => object)(...args), options)) as Config;
  }
  if (config instanceof Promise) return config.then((given: object) => withAppduct(given, options)) as Config;
  if (process.env.NODE_ENV !== "development") return stripBuild(config) as Config;
  return isTurnedOff() ? config : (connectPages(config, options) as Config);
}

let relay: Relay | undefined;

function connectPages(config: NextConfig, { observe = true }: PluginOptions): NextConfig {
  const root = configDirectory();
  if (observe) observeNext(root ?? process.cwd());
  // Next gives a config no hold on its server, and behind a rewrite every peer would seem to be on this machine.
  // The config is loaded in the server's process, though, where Node announces each request.
  subscribe("http.server.request.start", (message) => {
    const { request, server } = message as { request: IncomingMessage; server: Server };
    if (!request.url?.includes("/_next/")) return;
    relay ??= createRelay({
      root,
      allowsHost: (name) => config.allowedDevOrigins?.some((pattern) => matchesDomain(name, pattern)) ?? false,
    });
    attachInFront(server, relay);
  });
  const use = { loader: ENTRY_LOADER, options: { base: `${config.basePath ?? ""}/`, observe } };
  return {
    ...withRule(config, ENTRY, { loaders: [use] }, () => ({ test: join(__dirname, ENTRY), use })),
    instrumentationClientInject: ["appduct/next/entry", ...(config.instrumentationClientInject ?? [])],
  };
}

/** `next dev apps/shop` stays in the directory that it was run in, and tells a config nothing of its own. */
function configDirectory(): string | undefined {
  const found = /(?:\(|at (?:async )?)((?:file:\/\/)?\/.*)\/next\.config\./.exec(new Error().stack ?? "")?.[1];
  return found?.startsWith("file:") ? fileURLToPath(found) : found;
}

/** In `allowedDevOrigins`, `*` is one label and a leading `**` is one or more. */
function matchesDomain(name: string, pattern: string): boolean {
  const [labels, wanted] = [name.split(".").reverse(), pattern.toLowerCase().split(".").reverse()];
  const open = wanted.at(-1) === "**";
  if (wanted.length === 1 || (open ? labels.length < wanted.length : labels.length !== wanted.length)) {
    return name === pattern.toLowerCase();
  }
  return wanted.slice(0, open ? -1 : undefined).every((label, index) => label === "*" || label === labels[index]);
}

function stripBuild(config: NextConfig): NextConfig {
  const rule = { condition: { content: MAY_REGISTER }, loaders: [STRIP_LOADER] };
  const test = RegExp(`\\.(${SCRIPT_EXTENSIONS.join("|")})$`);
  const { serverExternalPackages: external, transpilePackages = [] } = config;
  return {
    ...withRule(config, `*.{${SCRIPT_EXTENSIONS.join()}}`, rule, ({ resolve }) =>
      resolve.conditionNames?.includes(LIVE_CONDITION) ? undefined : { test, enforce: "pre", loader: STRIP_LOADER },
    ),
    // In the server's bundle it is inert. Left out of it, the live SDK would be copied to a standalone build.
    transpilePackages: [...transpilePackages, "appduct"],
    ...(external && { serverExternalPackages: external.filter((name) => name !== "appduct") }),
  };
}

/** Adds a loader to whichever bundler runs. */
function withRule(
  config: NextConfig,
  glob: string,
  rule: object,
  forWebpack: (webpack: WebpackConfig) => object | undefined,
): NextConfig {
  const rules = config.turbopack?.rules;
  return {
    ...config,
    turbopack: { ...config.turbopack, rules: { ...rules, [glob]: [rule, rules?.[glob] ?? []].flat() } },
    webpack(given, context) {
      const webpack = config.webpack?.(given, context) ?? given;
      const added = forWebpack(webpack);
      if (added) webpack.module.rules.push(added);
      return webpack;
    },
  };
}
