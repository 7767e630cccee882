import type { PluginOptions } from "./options.js";
import { productionPlugins } from "./vite-build.mjs";
import { connectPages, tellOfBundledDev } from "./vite-dev.mjs";
import { followHotUpdates } from "./vite-hot.mjs";

/** Connects each page to the daemon under `vite dev`, and keeps tools and events out of what `vite build` writes. */
export default function appduct({ observe = true }: PluginOptions = {}): { name: string }[] {
  return [connectPages(observe), followHotUpdates(), tellOfBundledDev, ...productionPlugins()];
}
