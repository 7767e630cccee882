// Metro transforms each file by itself, and drops no unused code. So the transformer only marks an import that tools alone
// use; the resolver empties it if that changes nothing; and the finished graph shows whether the app has it anyway.
import { join } from "node:path";
import type { ToolImport } from "../strip/index.js";
import { reachable } from "../strip/scripts";
import { moduleWouldShip } from "../strip/stops";
import { stripper } from "./stripper";

const MARK = "appduct-tool-import:";
const EMPTY = join(__dirname, "empty.js");

/** The parts of Metro's own types that are used here. The package does not depend on Metro. */
export type Resolve = (context: ResolutionContext, name: string, platform: string | null) => Resolution;

interface Resolution {
  type: string;
  filePath?: string;
}

interface ResolutionContext {
  dev: boolean;
  originModulePath: string;
  resolveRequest: Resolve;
  customResolverOptions?: { environment?: string };
}

export interface Graph {
  transformOptions: { dev: boolean };
  entryPoints: Iterable<string>;
  dependencies: Map<string, { dependencies: Map<string, { absolutePath?: string; data: { name: string } }> }>;
}

export function markImport(toolImport: ToolImport): string {
  return MARK + Buffer.from(JSON.stringify(toolImport)).toString("hex");
}

function readMark(name: string): ToolImport | undefined {
  if (!name.startsWith(MARK)) return undefined;
  return JSON.parse(Buffer.from(name.slice(MARK.length), "hex").toString()) as ToolImport;
}

export function resolveMarked(resolve: Resolve): Resolve {
  return (context, name, platform) => {
    const marked = readMark(name);
    const fileOf = (specifier: string, originModulePath: string) => {
      try {
        return resolve({ ...context, originModulePath }, specifier, platform).filePath;
      } catch {
        // Metro reports it, once it loads the module that asks for it.
        return undefined;
      }
    };
    if (marked?.isUnused && stripper().loadsQuietly(marked.specifier, context.originModulePath, fileOf))
      return { type: "sourceFile", filePath: EMPTY };
    return resolve(context, marked?.specifier ?? name, platform);
  };
}

export function stopIfToolsShip({ entryPoints, dependencies: modules }: Graph): void {
  const importsOf = (file: string) =>
    Array.from(modules.get(file)?.dependencies.values() ?? [], ({ absolutePath = "", data }) => ({
      module: absolutePath,
      marked: readMark(data.name),
    }));
  const ofApp = reachable(entryPoints, (file) =>
    importsOf(file).flatMap(({ module, marked }) => (marked ? [] : module)),
  );
  for (const file of ofApp) {
    for (const { module, marked } of importsOf(file)) {
      if (marked && module !== EMPTY && !ofApp.has(module)) throw moduleWouldShip(`${file}:${marked.line}`, marked);
    }
  }
}
