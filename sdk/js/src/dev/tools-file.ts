/** The project's files that are named `appduct.tools.*`, and how to load each. */
export type ToolsFiles = Record<string, () => unknown>;

/** Never rejects: a fault in the file is printed, and is not the app's own. */
export async function loadTools(files: ToolsFiles): Promise<void> {
  const names = Object.keys(files);
  try {
    if (names.length < 2) await Object.values(files)[0]?.();
    else console.error(`[appduct] No tools were loaded, since the project has both ${names.join(" and ")}. Keep one.`);
  } catch (error) {
    console.error(`[appduct] ${names[0]} failed to load.`, error);
  }
}

/** The tools import the app's modules, so they wait for its scripts, which then run in the order that they always do. */
export function afterPageScripts(): Promise<unknown> {
  const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  if (document.readyState === "complete" || navigation?.domContentLoadedEventStart) return Promise.resolve();
  return new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve, { once: true }));
}
