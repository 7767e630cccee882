import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";

const EXTENSIONS = ["js", "jsx", "mjs", "ts", "tsx", "mts"];
export const TOOLS_FILE_NAME = `appduct\\.tools\\.(${EXTENSIONS.join("|")})$`;

/** Every path at which a project may have its file for tools. */
export function toolsFileCandidates(...roots: string[]): string[] {
  const directories = new Set(roots.flatMap((root) => [root, join(root, "src")]));
  return [...directories].flatMap((directory) => EXTENSIONS.map((one) => join(directory, `appduct.tools.${one}`)));
}

export function existing(candidates: string[]): string[] {
  return candidates.filter((file) => existsSync(file));
}

export function hashOf(...contents: (Buffer | string)[]): string {
  return contents.reduce((hash, content) => hash.update(content), createHash("sha256")).digest("hex");
}
