import type { NodePath } from "@babel/traverse";
import type { Program } from "@babel/types";
import { applyCuts } from "./cuts";
import { findParts } from "./definitions";
import { handlersLeft, isGuarded } from "./handlers";
import { Leftovers } from "./leftovers";
import { findRegistrations } from "./registrations";
import { MAY_REGISTER } from "./scripts";
import { readProgram } from "./syntax";
import { cutImport, findToolImports, type ToolImport } from "./tool-imports";

/** A module without its registrations, and without what only they used. */
export interface Stripped {
  /** The lines of handlers that could not be removed. A build that holds this module must stop. */
  readonly handlerLines: number[];
  readonly toolImports: ToolImport[];
  /**
   * The module's text, in which every line keeps its number. `specifierOf` says what each of `toolImports` is to load
   * instead; an unused one may load nothing.
   */
  readonly text: (specifierOf?: (toolImport: ToolImport) => string | undefined) => string;
}

/** Undefined for a module that registers nothing. */
export function strip(source: string, file: string): Stripped | undefined {
  if (!MAY_REGISTER.test(source) || !/registerTool|registerEvent|useAppductTool/.test(source)) return undefined;
  const program = read(source, file);
  const registrations = findRegistrations(program);
  const leftovers = new Leftovers(registrations);
  const parts = findParts(program, leftovers.isRemoved);
  leftovers.sweep(parts);
  const imports = [...findToolImports(program, leftovers)].filter(([, load]) => !isGuarded(load, source));
  const handlers = handlersLeft(program, registrations, parts, leftovers, source);
  return {
    handlerLines: [...new Set(handlers.map(({ node }) => node.loc!.start.line))].sort((a, b) => a - b),
    toolImports: imports.map(([toolImport]) => toolImport),
    text(specifierOf = ({ specifier }) => specifier) {
      const importCuts = imports.map(([toolImport, load]) => cutImport(load, toolImport, specifierOf(toolImport)));
      return applyCuts(source, [...leftovers.cuts, ...importCuts]);
    },
  };
}

function read(source: string, file: string): NodePath<Program> {
  try {
    return readProgram(source, file);
  } catch (cause) {
    // To go on would ship the tools.
    throw new Error(`appduct cannot remove the tools of ${file}: ${(cause as Error).message}`, { cause });
  }
}
