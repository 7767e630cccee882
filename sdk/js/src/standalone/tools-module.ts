import { readFileSync } from "node:fs";
import { relative, sep } from "node:path";
import { existing, toolsFileCandidates } from "../plugins/tools-file";
import { specifiersIn } from "../strip/index.js";
import { SDK_MODULE } from "./routes";

const A_BROWSER_RESOLVES = /^(appduct$|\/|https?:)/;

/** The project's files for tools that a browser can load as they are, by their paths. The page gets no other file. */
export function readToolsFiles(root: string, tell: (line: string) => void): Map<string, string> {
  const files = new Map<string, string>();
  for (const path of existing(toolsFileCandidates(root))) {
    const name = relative(root, path).replaceAll(sep, "/");
    const source = readFileSync(path, "utf8");
    const needsBundler = !/\.m?js$/.test(name) || specifiersIn(source).some(({ to }) => !A_BROWSER_RESOLVES.test(to));
    if (needsBundler) tell(`${name} needs a bundler, so the relay leaves it to the app to import in development.`);
    else files.set(name, source);
  }
  return files;
}

/** A path is one on the page's own server, so that the tools get the very modules that the page has. */
export function pointImports(source: string, pageOrigin: string): string {
  return specifiersIn(source).reduceRight((text, { to, start, end }) => {
    const url = to === "appduct" ? `/${SDK_MODULE}` : new URL(to, pageOrigin).href;
    return text.slice(0, start) + JSON.stringify(url) + text.slice(end);
  }, source);
}
