import { readdirSync } from "node:fs";
import { dirname, join, normalize, relative, sep } from "node:path";
import { appImportsOf, dropQuietImports, strip } from "../strip/index.js";
import { isScript } from "../strip/scripts";
import { handlerWouldShip, moduleWouldShip } from "../strip/stops";
import { withSlashes } from "./paths";
import { existing } from "./tools-file";

/** The files that Next.js loads by their names, in the project's root or its src. */
const ENTRY =
  /^(src\/)?(pages\/.*|app\/(.*\/)?(page|layout|route|template|default|loading|(global-)?(error|not-found)|forbidden|unauthorized|sitemap|robots|manifest|[\w-]*(icon|image)\d*)|middleware|proxy|instrumentation(-client)?|mdx-components)\.\w+$/;
const IN_EVERY_APP = /^(next|react|react-dom|server-only|client-only)(\/|$)/;

/** The part of webpack's loader context that is used here, and that Turbopack has too. */
interface Context {
  resourcePath: string;
  getOptions(): { root: string };
  addDependency(file: string): void;
  getResolve(options: object): (directory: string, specifier: string) => Promise<string>;
}

/** A webpack loader, which Turbopack runs too. */
export default async function loader(this: Context, source: string): Promise<string> {
  const file = this.resourcePath;
  const stripped = strip(source, file);
  if (!stripped) return source;
  if (stripped.handlerLines[0]) throw handlerWouldShip(`${file}:${stripped.handlerLines[0]}`);
  const { code, kept } = await dropQuietImports(stripped, file, (specifier, from) => resolve(this, specifier, from));
  for (const toolImport of kept.filter(({ specifier }) => !IN_EVERY_APP.test(specifier))) {
    const module = await resolve(this, toolImport.specifier, file);
    if (!module || !(await appImports(this, module))) throw moduleWouldShip(`${file}:${toolImport.line}`, toolImport);
  }
  return code;
}

async function resolve(context: Context, specifier: string, from: string): Promise<string | undefined> {
  const file = await context
    .getResolve({ dependencyType: "esm" })(dirname(from), specifier)
    .catch(() => undefined);
  // What this loader returns now depends on that file, too.
  if (file) context.addDependency(file);
  return file ? normalize(file) : undefined;
}

/** Turbopack shows a loader no graph of modules, so this follows the imports of the project's own scripts. */
async function appImports(context: Context, module: string): Promise<boolean> {
  const found = new Set(entriesOf(context.getOptions().root));
  for (const file of found) {
    if (found.has(module)) break;
    if (!isScript(file) || file.split(sep).includes("node_modules")) continue;
    context.addDependency(file);
    const imports = await Promise.all(appImportsOf(file).map((specifier) => resolve(context, specifier, file)));
    for (const next of imports) if (next) found.add(next);
  }
  return found.has(module);
}

function entriesOf(root: string): string[] {
  const list = (directories: string[], recursive: boolean) =>
    existing(directories.map((directory) => join(root, directory))).flatMap((directory) =>
      readdirSync(directory, { recursive, encoding: "utf8" }).map((name) => join(directory, name)),
    );
  const files = [...list([".", "src"], false), ...list(["app", "pages", "src/app", "src/pages"], true)];
  return files.filter((file) => ENTRY.test(withSlashes(relative(root, file))));
}
