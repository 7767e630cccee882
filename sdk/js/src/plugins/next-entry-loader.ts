import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { specifierOf, withSlashes } from "./paths";
import { existing, hashOf, toolsFileCandidates } from "./tools-file";

interface Context {
  resourcePath: string;
  getOptions(): { root: string };
  addDependency(file: string): void;
  addMissingDependency(file: string): void;
}

/** Writes the module that `next dev` runs ahead of each page, and writes it again when the file for tools changes. */
export default function loader(this: Context): string {
  const quote = JSON.stringify;
  const { root, ...options } = this.getOptions();
  const candidates = toolsFileCandidates(root);
  const files = existing(candidates);
  for (const file of candidates) {
    if (files.includes(file)) this.addDependency(file);
    else this.addMissingDependency(file);
  }
  const tools = files.map((file) => {
    const specifier = specifierOf(file, this.resourcePath);
    return `${quote(withSlashes(relative(root, file)))}: () => require(${quote(specifier)})`;
  });
  const settings = { ...options, toolsVersion: hashOf(...files, ...files.map((file) => readFileSync(file))) };
  // Otherwise an edit of any module that the tools import would reload the page.
  return `module.hot.accept();\nrequire("appduct/next/prelude").start(${quote(settings)}, { ${tools.join()} });\n`;
}
