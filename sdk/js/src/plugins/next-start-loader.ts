import { dirname, sep } from "node:path";
import { specifierOf } from "./paths";

interface Context {
  resourcePath: string;
  getOptions(): { entry: string };
}

/** Before 16.3, a config cannot give Next.js a module to run ahead of each page. So Next's own first module loads it. */
export default function loader(this: Context, source: string): string {
  if (!dirname(this.resourcePath).endsWith(["", "next", "dist", "client"].join(sep))) return source;
  const entry = JSON.stringify(specifierOf(this.getOptions().entry, this.resourcePath));
  return source.replace('"use strict";', (directive) => `${directive} require(${entry});`);
}
