import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseObject } from "../core/json";
import { cut, isText } from "../core/text";
import { MAX_DEVICE_TEXT } from "./claim";

export interface Project {
  readonly directory: string;
  readonly name: string;
}

/** The package that a dev server's root is in. */
export function projectOf(root: string): Project {
  const start = realpathSync(root);
  for (let directory = start; directory !== dirname(directory); directory = dirname(directory)) {
    const manifest = join(directory, "package.json");
    if (!existsSync(manifest)) continue;
    const name = parseObject(readFileSync(manifest, "utf8").replace(/^\uFEFF/, ""))?.name;
    return { directory: start, name: isText(name) ? cut(name, MAX_DEVICE_TEXT) : basename(directory) };
  }
  return { directory: start, name: basename(start) };
}
