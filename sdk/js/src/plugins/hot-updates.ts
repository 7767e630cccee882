import { SHARED_API } from "../core/shared";
import type { Declarations } from "../strip/declarations";

/** Matches the text of each module that may register something outside React's hook, which withdraws its own tool. */
export const IMPORTS_SDK = /["'`]appduct["'`]/;

/**
 * Adds the calls by which the SDK learns what a module registers. No line moves. `onDrop` is the bundler's function that
 * takes a callback for when it lets go of the module.
 */
export function followModule(source: string, id: string, { keys, afterImport }: Declarations, onDrop: string): string {
  const quote = JSON.stringify;
  const begin = `globalThis[Symbol.for(${quote(SHARED_API)})]?.modules.begin(${quote(id)}, ${quote(keys)})`;
  const opening = `;var __appduct = ${begin}; if (__appduct) ${onDrop}(__appduct.drop);`;
  return `${source.slice(0, afterImport)}${opening}${source.slice(afterImport)}\n;__appduct?.end();\n`;
}
