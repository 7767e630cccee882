import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { isScript, LIVE_CONDITION, MAY_REGISTER, reachable } from "../strip/scripts.js";
import { handlerWouldShip, moduleWouldShip } from "../strip/stops.js";
import { withSlashes } from "./paths.js";

const INERT = new Map([
  ["appduct", "inert.mjs"],
  ["appduct/react", "react.inert.mjs"],
]);

/** The parts of Vite's own types that are used here. The package does not depend on Vite. */
interface Config {
  isProduction: boolean;
  resolve: { conditions: string[] };
  build: { lib?: unknown };
}

interface Context {
  /** From Vite 6. */
  environment?: { name: string; config: Config };
  resolve(specifier: string, importer: string): Promise<{ id: string } | null>;
  getModuleIds(): Iterable<string>;
  getModuleInfo(id: string): { isEntry: boolean; importedIds: string[]; dynamicallyImportedIds: string[] } | null;
}

type Bundle = Record<string, { modules?: Record<string, { renderedLength: number }>; imports?: string[] }>;

/** What must stop the build, if it turns out to ship. */
interface Doubts {
  handler: Error | undefined;
  /** By the id of each module that only this one's registrations use. */
  imports: Map<string | undefined, Error>;
}

export function productionPlugins() {
  let resolved: Config;
  const doubtsByBuild = new Map<string | undefined, Map<string, Doubts>>();

  function doubtsOf({ environment }: Context): Map<string, Doubts> {
    if (!doubtsByBuild.has(environment?.name)) doubtsByBuild.set(environment?.name, new Map());
    return doubtsByBuild.get(environment?.name)!;
  }

  function isInert({ environment }: Context): boolean {
    const { isProduction, resolve } = environment?.config ?? resolved;
    return isProduction && !resolve.conditions.includes(LIVE_CONDITION);
  }

  /** Scripts are read before a compiler rearranges them; components (.vue, .svelte) once one has made them scripts. */
  const stripping = (enforce: "pre" | "post") => ({
    name: `appduct:strip-${enforce}`,
    apply: "build",
    enforce,
    async transform(this: Context, code: string, id: string) {
      if (!isInert(this) || isScript(fileOf(id)) !== (enforce === "pre") || /[?&](raw|url)\b/.test(id))
        return undefined;
      doubtsOf(this).delete(id);
      const result = await stripModule(this, code, id);
      if (result) doubtsOf(this).set(id, result.doubts);
      // What is left has not moved, so the source map still holds.
      return result && { code: result.code, map: null };
    },
  });

  const inertSdk = {
    name: "appduct:inert",
    apply: "build",
    enforce: "pre",
    configResolved: (config: Config) => void (resolved = config),
    /** A server's bundle would otherwise load the package as it runs. A library leaves the choice to the app. */
    resolveId(this: Context, id: string, _: unknown, { ssr }: { ssr?: boolean }) {
      const file = ssr && isInert(this) && !resolved.build.lib && INERT.get(id);
      return file ? withSlashes(fileURLToPath(new URL(file, import.meta.url).href)) : undefined;
    },
    generateBundle(this: Context, _: unknown, bundle: Bundle) {
      if (doubtsOf(this).size > 0) stopIfShipped(this, bundle, doubtsOf(this));
    },
  };
  return [inertSdk, stripping("pre"), stripping("post")];
}

const fileOf = (id: string) => id.replace(/\?.*/, "");

async function stripModule(context: Context, source: string, id: string) {
  if (!MAY_REGISTER.test(source)) return undefined;
  const { dropQuietImports, strip } = await import("../strip/index.js");
  const file = fileOf(id);
  const stripped = strip(source, file);
  if (!stripped) return undefined;
  const resolve = async (specifier: string, from: string) => (await context.resolve(specifier, from))?.id;
  const { code, kept } = await dropQuietImports(stripped, file, resolve);
  const [line] = stripped.handlerLines;
  const doubts: Doubts = {
    handler: line ? handlerWouldShip(placeOf(file, source, line)) : undefined,
    imports: new Map(),
  };
  for (const toolImport of kept) {
    const error = moduleWouldShip(placeOf(file, source, toolImport.line), toolImport);
    doubts.imports.set(await resolve(toolImport.specifier, id), error);
  }
  return { code, doubts };
}

/** A component's compiler moves its lines and rewrites parts of them, as Svelte's does to `$.get(count)`. */
function placeOf(file: string, compiled: string, line: number): string {
  if (isScript(file) || !existsSync(file)) return `${file}:${line}`;
  const bare = (text: string) => text.replace(/[\s"';,]/g, "");
  const wanted = compiled.split("\n")[line - 1]!;
  const lines = readFileSync(file, "utf8").split("\n").map(bare);
  const found = lines.flatMap((text, index) => (text.includes(bare(wanted).replace(/\$\..*/, "")) ? index + 1 : []));
  return found.length === 1 ? `${file}:${found[0]}` : `${file}, at \`${wanted.trim()}\``;
}

/** Only now is it known what the app imports elsewhere, and what the bundler has dropped by itself. */
function stopIfShipped(context: Context, bundle: Bundle, doubts: Map<string, Doubts>): void {
  const shipped = new Set(
    Object.values(bundle).flatMap(({ modules = {}, imports = [] }) => [
      ...Object.keys(modules).filter((id) => modules[id]!.renderedLength > 0),
      ...imports,
    ]),
  );
  const inChunks = new Set(Object.values(bundle).flatMap(({ modules = {} }) => Object.keys(modules)));
  const importsOf = (id: string) => {
    const { importedIds = [], dynamicallyImportedIds = [] } = context.getModuleInfo(id) ?? {};
    // An `import()` behind a test for development has been dropped.
    return [...importedIds, ...dynamicallyImportedIds.filter((other) => inChunks.has(other))];
  };
  const entries = [...context.getModuleIds()].filter((id) => context.getModuleInfo(id)?.isEntry);
  const ofApp = reachable(entries, (id) => importsOf(id).filter((other) => !doubts.get(id)?.imports.has(other)));
  for (const [id, { handler, imports }] of doubts) {
    if (handler && shipped.has(id)) throw handler;
    for (const [module, error] of ofApp.has(id) ? imports : []) {
      const loaded = module === undefined ? [] : [...reachable([module], importsOf)];
      if (loaded.some((other) => shipped.has(other) && !ofApp.has(other))) throw error;
    }
  }
}
