import { createRequire } from "node:module";
import { join } from "node:path";

export class NextVersion {
  readonly text: string;

  constructor(root: string) {
    this.text = (createRequire(join(root, "package.json"))("next/package.json") as { version: string }).version;
  }

  /** `other` is such as "15.3". */
  isBefore(other: string): boolean {
    return this.text.localeCompare(other, "en", { numeric: true }) < 0;
  }
}
