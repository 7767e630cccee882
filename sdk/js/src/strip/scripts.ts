// What the plugins need to know before they load the parser, which takes long.

export const SCRIPT_EXTENSIONS = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

/** Matches the text of each module that imports the SDK. */
export const MAY_REGISTER = /["'`]appduct(\/react)?["'`]/;

/** The export condition of a production build that keeps the live SDK, and so its tools. */
export const LIVE_CONDITION = "appduct-live";

export function isScript(file: string): boolean {
  return SCRIPT_EXTENSIONS.some((extension) => file.endsWith(`.${extension}`));
}

/** The modules that the entries lead to. */
export function reachable(entries: Iterable<string>, importsOf: (module: string) => Iterable<string>): Set<string> {
  const found = new Set(entries);
  for (const module of found) for (const next of importsOf(module)) found.add(next);
  return found;
}
