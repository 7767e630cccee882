// Adds a loader to whichever bundler runs. Turbopack's settings have changed their shape with most versions of Next.js.
import { existsSync, readFileSync } from "node:fs";
import { LIVE_CONDITION, SCRIPT_EXTENSIONS } from "../strip/scripts";
import type { NextVersion } from "./next-version";

/** The parts of Next's and webpack's own types that are used here. The package depends on neither. */
export interface BundlerConfig {
  experimental?: { turbo?: Turbopack; webpackBuildWorker?: boolean };
  turbopack?: Turbopack;
  webpack?: ((config: WebpackConfig, context: { isServer: boolean }) => WebpackConfig) | null;
}

interface Turbopack {
  rules?: Record<string, unknown>;
  conditions?: Record<string, unknown>;
}

interface WebpackConfig {
  module: { rules: unknown[] };
  resolve: { conditionNames?: string[] };
}

export interface Rule {
  use: { loader: string; options: object };
  /** The files' names, or else what the text of a script must match. */
  files: string[] | RegExp;
  /** Leaves out the server's code and `node_modules`. */
  appInBrowser?: boolean;
  /** It is for `next build`, and leaves out a webpack build that keeps the live SDK. */
  forBuild?: boolean;
}

const SCRIPTS = `*.{${SCRIPT_EXTENSIONS.join()}}`;

export function withRule<Config extends BundlerConfig>(config: Config, version: NextVersion, rule: Rule): Config {
  const { experimental, turbopack } = config;
  const add = (settings?: Turbopack) =>
    (version.isBefore("16") ? addBefore16 : addFrom16)(rule, settings ?? {}, version);
  return {
    ...config,
    // Until 16, Next.js reads the old key if the new one is absent.
    ...(version.isBefore("15.3") || (version.isBefore("16") && experimental?.turbo && !turbopack)
      ? { experimental: { ...experimental, turbo: add(experimental?.turbo) } }
      : { turbopack: add(turbopack) }),
    webpack(given, context) {
      const webpack = config.webpack?.(given, context) ?? given;
      const isLeftOut =
        (rule.appInBrowser && context.isServer) ||
        (rule.forBuild && webpack.resolve.conditionNames?.includes(LIVE_CONDITION));
      if (!isLeftOut) webpack.module.rules.push(forWebpack(rule));
      return webpack;
    },
  };
}

function forWebpack({ use, files, appInBrowser, forBuild }: Rule): object {
  const names = files instanceof RegExp ? SCRIPT_EXTENSIONS.map((extension) => `.${extension}`) : files;
  // A module's id is a hash of its path and its loaders, so a loader that changes no text still changes the build.
  const isWanted = (file: string) =>
    !(forBuild && files instanceof RegExp) || (existsSync(file) && files.test(readFileSync(file, "utf8")));
  const test = (file: string) => names.some((name) => file.endsWith(name)) && isWanted(file);
  return { test, enforce: "pre", use, ...(appInBrowser && { exclude: /[\\/]node_modules[\\/]/ }) };
}

function addFrom16({ use, files, appInBrowser }: Rule, settings: Turbopack): Turbopack {
  const all = [
    ...(files instanceof RegExp ? [{ content: files }] : []),
    ...(appInBrowser ? ["browser", { not: "foreign" }] : []),
  ];
  const rule = { loaders: [use], ...(all.length > 0 && { condition: { all } }) };
  const rules = { ...settings.rules };
  for (const glob of files instanceof RegExp ? [SCRIPTS] : files) rules[glob] = [rule, rules[glob] ?? []].flat();
  return { ...settings, rules };
}

/** A glob has one rule, so ours is spelt as no app's would be. From 15.5, a named condition can look at the text. */
function addBefore16({ use, files, appInBrowser }: Rule, settings: Turbopack, version: NextVersion): Turbopack {
  const loaders = { loaders: [use] };
  const rule = appInBrowser ? { foreign: false, browser: loaders } : loaders;
  const scripts = `*.{${SCRIPT_EXTENSIONS.join()},appduct}`;
  const byText = files instanceof RegExp && !version.isBefore("15.5");
  const keys = files instanceof RegExp ? [byText ? "#appduct" : scripts] : files;
  return {
    ...settings,
    ...(byText && { conditions: { ...settings.conditions, "#appduct": { path: scripts, content: files } } }),
    rules: { ...settings.rules, ...Object.fromEntries(keys.map((key) => [key, rule])) },
  };
}
