import { dialFromPage } from "./dial";
import { nextServer } from "./next-server";
import { loadTools, type ToolsFiles } from "./tools-file";

interface Settings {
  base: string;
  observe: boolean;
  asksByFrame: boolean;
  toolsVersion: string;
}

let firstVersion: string | undefined;

/** Runs as the page loads, and again after each hot update of the file for tools or of a module that it imports. */
export function start(settings: Settings, tools: ToolsFiles): void {
  const { base, observe, asksByFrame } = settings;
  if (firstVersion === undefined) dialFromPage(base, observe, nextServer(base, asksByFrame), tools);
  else if (settings.toolsVersion === firstVersion) void loadTools(tools);
  // A hot update would leave a tool that was deleted from the file.
  else location.reload();
  firstVersion ??= settings.toolsVersion;
}
