import { dirname, isAbsolute, relative, sep } from "node:path";

/** A path as bundlers and imports write it, on Windows too. */
export function withSlashes(path: string): string {
  return path.split(sep).join("/");
}

/** How the module `importer` imports `file`. There is no relative path to another drive. */
export function specifierOf(file: string, importer: string): string {
  const path = relative(dirname(importer), file);
  return withSlashes(isAbsolute(path) ? path : `./${path}`);
}
