// Runs in Metro's workers, in front of the project's own transformer.
import { createRequire } from "node:module";
import { join, resolve, sep } from "node:path";
import { isScript } from "../strip/scripts";
import { handlerWouldShip } from "../strip/stops";
import { followModule, IMPORTS_SDK } from "./hot-updates";
import { markImport } from "./metro-imports";
import { specifierOf } from "./paths";
import { stripper } from "./stripper";
import { hashOf, TOOLS_FILE_NAME, toolsFileCandidates } from "./tools-file";

/** Travels in `config.transformer`, which reaches the workers and is part of the cache's key. */
export interface Settings {
  transformerPath: string;
  preludes: { native: string; web: string };
  forPreludes: { observe: boolean; root: string };
  /** The modules that run before the app's entry. None if the plugin is switched off. */
  startUpModules: string[];
  strip: boolean;
  /** Those whose production bundles keep their tools all the same. */
  livePlatforms: string[];
  /** Changes with this code, so that Metro does not reuse what an older version made. */
  version: string;
}

interface Config {
  appduct: Settings;
}

interface Options {
  dev: boolean;
  platform?: string;
  type: string;
  customTransformOptions?: { environment?: string; dom?: string };
}

interface Transformer {
  transform: typeof transform;
  getCacheKey?: typeof getCacheKey;
}

const theirs = ({ appduct }: Config) => createRequire(__filename)(appduct.transformerPath) as Transformer;

export function transform(config: Config, root: string, file: string, data: Buffer, options: Options): unknown {
  const edited = edit(config.appduct, resolve(root, file), data, options);
  return theirs(config).transform(config, root, file, edited, options);
}

export function getCacheKey(config: Config, options: unknown): string {
  return theirs(config).getCacheKey?.(config, options) ?? JSON.stringify(config.appduct);
}

function edit(settings: Settings, path: string, data: Buffer, options: Options): Buffer {
  const { dev, platform, type, customTransformOptions } = options;
  if (type === "asset" || !isScript(path)) return data;
  const strips = settings.strip && !settings.livePlatforms.includes(platform ?? "");
  if (!dev) return strips ? withoutTools(data, path) : data;
  if (Object.values(settings.preludes).includes(path)) {
    return Buffer.concat([Buffer.from(declarationsFor(path, settings)), data]);
  }
  if (toolsFileCandidates(settings.forPreludes.root).includes(path)) {
    // If it took no hot updates, an edit of any module that it imports would reload the app.
    const ending = `\n;module.hot?.accept(); globalThis[Symbol.for("appduct.toolsVersion")]?.("${hashOf(data)}");\n`;
    return Buffer.concat([data, Buffer.from(ending)]);
  }
  const { environment = "client", dom } = customTransformOptions ?? {};
  if (environment !== "client" || dom || settings.startUpModules.length === 0) return data;
  if (!settings.startUpModules.includes(path)) return followHotUpdates(data, path);
  // Metro runs a start-up module only if something in the bundle requires it. This function is never called.
  const prelude = specifierOf(settings.preludes[platform === "web" ? "web" : "native"], path);
  return Buffer.concat([data, Buffer.from(`\n;(function () { require(${JSON.stringify(prelude)}); });\n`)]);
}

function followHotUpdates(data: Buffer, path: string): Buffer {
  const source = path.split(sep).includes("node_modules") ? "" : data.toString();
  const found = IMPORTS_SDK.test(source) && stripper().findDeclarations(source, path);
  return found ? Buffer.from(followModule(source, path, found, "module.hot?.dispose")) : data;
}

/** Metro keeps a `require.context` up to date as files come and go. */
function declarationsFor(prelude: string, { forPreludes }: Settings): string {
  const directories = ["", "src/"].map((prefix) => {
    const directory = JSON.stringify(specifierOf(join(forPreludes.root, prefix), prelude));
    return `["${prefix}", require.context(${directory}, false, /^\\.\\/${TOOLS_FILE_NAME}/)]`;
  });
  return `const APPDUCT_PRELUDE = ${JSON.stringify(forPreludes)}, APPDUCT_TOOLS = () => [${directories.join()}];`;
}

function withoutTools(data: Buffer, path: string): Buffer {
  const stripped = stripper().strip(data.toString(), path);
  if (stripped?.handlerLines[0]) throw handlerWouldShip(`${path}:${stripped.handlerLines[0]}`);
  return stripped ? Buffer.from(stripped.text(markImport)) : data;
}
