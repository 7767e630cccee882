import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage, Server } from "node:http";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { observeNext } from "../dev-server/index.js";
import { isTurnedOff } from "../node/state-dir";
import { parseFrames } from "../observe/stacks";
import { createRelay, type Relay } from "../relay/index.js";
import { MAY_REGISTER } from "../strip/scripts";
import { IMPORTS_SDK } from "./hot-updates";
import { withRule, type BundlerConfig, type Rule } from "./next-rules";
import { NextVersion } from "./next-version";
import type { PluginOptions } from "./options";
import { cannotConnect } from "./unserved";
import { attachInFront } from "./upgrades";

const ENTRY = "appduct-next-entry.js";
/** The module that a page starts from, for each router and each bundler. */
const FIRST_MODULES = ["app-next-dev.js", "app-next-turbopack.js", "next-dev.js", "next-dev-turbopack.js"];

/** The parts of Next's own types that are used here. The package does not depend on Next.js. */
interface NextConfig extends BundlerConfig {
  allowedDevOrigins?: string[];
  basePath?: string;
  instrumentationClientInject?: string[];
  serverExternalPackages?: string[];
  transpilePackages?: string[];
}

const loader = (name: string, options = {}) => ({ loader: join(__dirname, `${name}.js`), options });

/**
 * Connects each page to the daemon under `next dev`, and keeps tools and events out of what `next build` writes.
 * Takes the config as an object, a promise or a function, and returns the same kind.
 */
export function withAppduct<Config extends object>(config: Config = {} as Config, options: PluginOptions = {}): Config {
  const root = configDirectory() ?? process.cwd();
  function wrap(given: object): object {
    if (typeof given === "function")
      return (...args: unknown[]) => wrap((given as (...args: unknown[]) => object)(...args));
    if (given instanceof Promise) return given.then(wrap);
    if (process.env.NODE_ENV !== "development") return stripBuild(given, root);
    return isTurnedOff() ? given : connectPages(given, root, options);
  }
  return wrap(config) as Config;
}

function connectPages(config: NextConfig, root: string, { observe = true }: PluginOptions): NextConfig {
  const version = new NextVersion(root);
  if (version.isBefore("15")) {
    onFirstRequest(() =>
      console.warn(cannotConnect(`the plugin needs Next.js 15 or later, and this is ${version.text}`)),
    );
    return config;
  }
  if (observe) observeNext(root);
  attachRelay(config, root);
  const settings = { root, base: `${config.basePath ?? ""}/`, observe, asksByFrame: version.isBefore("15.2") };
  const rules: Rule[] = [
    { files: [ENTRY], use: loader("next-entry-loader", settings) },
    { files: IMPORTS_SDK, use: loader("next-hot-loader"), appInBrowser: true },
  ];
  const withRules = rules.reduce((sum, rule) => withRule(sum, version, rule), config);
  if (version.isBefore("16.3")) {
    const use = loader("next-start-loader", { entry: join(__dirname, ENTRY) });
    return withRule(withRules, version, { files: FIRST_MODULES, use });
  }
  return {
    ...withRules,
    instrumentationClientInject: ["appduct/next/entry", ...(config.instrumentationClientInject ?? [])],
  };
}

/**
 * Next gives a config no hold on its server, and loads it in several processes. In the server's, Node announces each
 * request.
 */
function onRequestForAsset(listener: (server: Server) => void): void {
  subscribe("http.server.request.start", (message) => {
    const { request, server } = message as { request: IncomingMessage; server: Server };
    if (request.url?.includes("/_next/")) listener(server);
  });
}

let hasHadRequest = false;

function onFirstRequest(action: () => void): void {
  onRequestForAsset(() => {
    if (!hasHadRequest) action();
    hasHadRequest = true;
  });
}

let relay: Relay | undefined;

/** Behind a rewrite, every peer would seem to be on this machine. */
function attachRelay({ allowedDevOrigins = [] }: NextConfig, root: string): void {
  const allowsHost = (name: string) => allowedDevOrigins.some((pattern) => matchesDomain(name, pattern));
  onRequestForAsset((server) => attachInFront(server, (relay ??= createRelay({ root, allowsHost }))));
}

/** `next dev apps/shop` stays in the directory that it was run in, and tells a config nothing of its own. */
function configDirectory(): string | undefined {
  const frames = parseFrames(new Error().stack?.split("\n") ?? []);
  const file = frames.find((frame) => basename(frame.file).startsWith("next.config."))?.file;
  return file && dirname(file.startsWith("file:") ? fileURLToPath(file) : file);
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

function stripBuild(config: NextConfig, root: string): NextConfig {
  const rule = { files: MAY_REGISTER, use: loader("next-loader", { root }), forBuild: true };
  const { serverExternalPackages: external, transpilePackages = [] } = config;
  return {
    ...withRule(keepingBuildWorker(config), new NextVersion(root), rule),
    // In the server's bundle it is inert. Left out of it, the live SDK would be copied to a standalone build.
    transpilePackages: [...transpilePackages, "appduct"],
    ...(external && { serverExternalPackages: external.filter((name) => name !== "appduct") }),
  };
}

/** Next.js runs webpack in a worker only until the config has a `webpack` function, and then writes other bytes. */
function keepingBuildWorker(config: NextConfig): NextConfig {
  if (config.webpack || process.env.TURBOPACK) return config;
  return { ...config, experimental: { webpackBuildWorker: true, ...config.experimental } };
}
