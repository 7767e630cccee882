import type { ToolsFiles } from "./tools-file";

/** What `require.context` returns. */
export type Directory = { keys(): string[] } & ((key: string) => unknown);

/** The files for tools that Metro has found. `reload` restarts the app. */
export function metroTools(reload: () => void): ToolsFiles {
  const files = APPDUCT_TOOLS().flatMap(([prefix, directory]) =>
    directory.keys().map((key) => [key.replace("./", prefix), () => directory(key)] as const),
  );
  let firstVersion: string | undefined;
  // The transformer ends the file with a call of this. A hot update would leave a tool that was deleted from it.
  const value = (version: string) => (firstVersion ??= version) === version || reload();
  Object.defineProperty(globalThis, Symbol.for("appduct.toolsVersion"), { value, configurable: true });
  return Object.fromEntries(files);
}

/** The transformer declares this at the top of each prelude. */
declare const APPDUCT_TOOLS: () => [prefix: string, Directory][];
