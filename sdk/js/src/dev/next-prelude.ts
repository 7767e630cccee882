import { dialFromPage } from "./dial";
import { nextServer } from "./next-server";
import { loadTools, type ToolsFiles } from "./tools-file";

let firstVersion: string | undefined;

/** Runs as the page loads, and again after each hot update of the file for tools or of a module that it imports. */
export function start(settings: { base: string; observe: boolean; toolsVersion: string }, tools: ToolsFiles): void {
  if (firstVersion === undefined) dialFromPage(settings.base, settings.observe, nextServer, tools);
  else if (settings.toolsVersion === firstVersion) void loadTools(tools);
  // A hot update would leave a tool that was deleted from the file.
  else location.reload();
  firstVersion ??= settings.toolsVersion;
}
