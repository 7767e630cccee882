// Decides, across files, what becomes of a module that registrations import.
import { existsSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { hasEffects } from "./effects";
import { loadedBy } from "./imports";
import { SCHEMA_LIBRARY } from "./schemas";
import { isScript } from "./scripts";
import { strip, type Stripped } from "./strip";
import { readProgram } from "./syntax";
import type { ToolImport } from "./tool-imports";

/** Gives the file that `from` means by `specifier`, as the bundler sees it. */
export type Resolve<File> = (specifier: string, from: string) => File;
type Search = Generator<Parameters<Resolve<unknown>>, boolean, string | undefined>;

/** Whether to load a module, with all that it imports, is known to do nothing. Some bundlers resolve at once. */
export function loadsQuietly(specifier: string, from: string, resolve: Resolve<string | undefined>): boolean {
  const search = searchForEffects(specifier, from);
  let step = search.next();
  while (!step.done) step = search.next(resolve(...step.value));
  return !step.value;
}

/** The text of a module without the imports that it can lose, and those that it had to keep. */
export async function dropQuietImports(
  stripped: Stripped,
  file: string,
  resolve: Resolve<Promise<string | undefined>>,
) {
  const kept: ToolImport[] = [];
  for (const toolImport of stripped.toolImports) {
    const search = searchForEffects(toolImport.specifier, file);
    let step = search.next();
    while (!step.done) step = search.next(await resolve(...step.value));
    if (step.value || !toolImport.isUnused) kept.push(toolImport);
  }
  return { code: stripped.text((one) => (kept.includes(one) ? one.specifier : undefined)), kept };
}

function* searchForEffects(first: string, importer: string): Search {
  const waiting: [specifier: string, from: string][] = [[first, importer]];
  const seen = new Set([importer]);
  for (const [specifier, from] of waiting) {
    if (/^(appduct(\/react)?|react)$/.test(specifier) || SCHEMA_LIBRARY.test(specifier) || isBuiltin(specifier))
      continue;
    const file = yield [specifier, from];
    if (file === undefined || !existsSync(file)) return true;
    if (seen.has(file) || file.endsWith(".json") || declaresNoEffects(file)) continue;
    seen.add(file);
    const imports = isScript(file) ? importsIfQuiet(file) : undefined;
    if (!imports) return true;
    waiting.push(...imports.map((next): [string, string] => [next, file]));
  }
  return false;
}

/** A package may say so itself, and bundlers take its word. */
function declaresNoEffects(file: string): boolean {
  const directory = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0];
  const manifest = directory && join(directory, "package.json");
  if (!manifest || !existsSync(manifest)) return false;
  return (JSON.parse(readFileSync(manifest, "utf8")) as { sideEffects?: unknown }).sideEffects === false;
}

/** Undefined if the module's own code may do something as it loads. */
function importsIfQuiet(file: string): string[] | undefined {
  try {
    const program = readProgram(readFileSync(file, "utf8"), file);
    return hasEffects(program) ? undefined : program.get("body").flatMap((statement) => loadedBy(statement) ?? []);
  } catch {
    // The bundler may know a syntax that Babel does not.
    return undefined;
  }
}

/** What a script loads for the sake of the app, at once or later. */
export function appImportsOf(file: string): string[] {
  const source = readFileSync(file, "utf8");
  const forApp = strip(source, file)?.text(() => "appduct") ?? source;
  const found: string[] = [];
  readProgram(forApp, file).traverse({ enter: (path) => void found.push(loadedBy(path) ?? "") });
  return found.filter(Boolean);
}
