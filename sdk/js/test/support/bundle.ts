import { build, type BuildOptions } from "esbuild";
import { inject } from "vitest";

/** Bundles a file of the project that has the packed SDK installed. */
export async function bundle(entry: string, options: BuildOptions): Promise<string> {
  const absWorkingDir = inject("projectDir");
  const { outputFiles } = await build({ ...options, absWorkingDir, entryPoints: [entry], bundle: true, write: false });
  return outputFiles[0]!.text;
}
