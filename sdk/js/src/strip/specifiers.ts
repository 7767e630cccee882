import type { StringLiteral } from "@babel/types";
import { safely } from "../observe/hooks";
import { loadedBy } from "./imports";
import { readProgram } from "./syntax";

/** The quoted name of each module that a script loads, in order. None if the script cannot be parsed. */
export function specifiersIn(source: string): { to: string; start: number; end: number }[] {
  const found: StringLiteral[] = [];
  safely(() => readProgram(source, "module.js"))?.traverse({
    StringLiteral({ node, key, listKey, parentPath }) {
      const namesModule = key === "source" || (listKey === "arguments" && key === 0);
      if (namesModule && loadedBy(parentPath) !== undefined) found.push(node);
    },
  });
  return found.map(({ value, start, end }) => ({ to: value, start: start!, end: end! }));
}
