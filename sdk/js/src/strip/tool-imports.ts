import type { Binding, NodePath } from "@babel/traverse";
import type { Node, Program } from "@babel/types";
import { cutOf, type Cut } from "./cuts";
import { ANY_KEY, fateOf } from "./flow";
import { importOfBinding, loadedBy, type Imported } from "./imports";
import { mentionsOf, type Leftovers } from "./leftovers";
import { isType } from "./syntax";

/** Where a handler may be in what a module exports: in a tool, a list of tools, or a module of lists. */
const PLACES_OF_HANDLERS = [["handler"], [ANY_KEY, "handler"], [ANY_KEY, ANY_KEY, "handler"]];

/** An import that, in this file, only registrations use. */
export interface ToolImport {
  readonly specifier: string;
  readonly line: number;
  /** False while code that stays still reads it, as a loop over its tools may. */
  readonly isUnused: boolean;
}

export function findToolImports(program: NodePath<Program>, leftovers: Leftovers): Map<ToolImport, NodePath> {
  const loads = new Map<Node, { imported: Imported; bindings: Set<Binding> }>();
  const note = ({ scope }: NodePath) => {
    for (const binding of Object.values(scope.bindings)) {
      const imported = importOfBinding(binding);
      // The app may be compiled to calls of `React.createElement`, which the source does not show.
      if (!imported || imported.from === "react" || leftovers.isRemoved(imported.load)) continue;
      const bindings = loads.get(imported.load.node)?.bindings ?? new Set();
      loads.set(imported.load.node, { imported, bindings: bindings.add(binding) });
    }
  };
  note(program);
  program.traverse({ Scopable: note });

  const forTools = new Map<ToolImport, NodePath>();
  for (const { imported, bindings } of loads.values()) {
    const mentions = [...bindings].flatMap(mentionsOf).filter((mention) => !mention.find(isType));
    const live = [...bindings]
      .map((binding) => mentionsOf(binding).filter(leftovers.isLive))
      .filter(({ length }) => length);
    if (mentions.length === 0 || !live.every((uses) => onlyHoldsTools(uses, leftovers))) continue;
    const { from: specifier, load } = imported;
    forTools.set({ specifier, line: load.node.loc!.start.line, isUnused: live.length === 0 }, load);
  }
  // Another import of the same module shows that the app wants it.
  const toolLoads = new Set(forTools.values());
  const forApp = new Set<string | undefined>();
  program.traverse({
    enter(path) {
      const from = loadedBy(path);
      if (from !== undefined && !path.getFunctionParent() && !toolLoads.has(path) && !leftovers.isRemoved(path))
        forApp.add(from);
    },
  });
  return new Map([...forTools].filter(([{ specifier }]) => !forApp.has(specifier)));
}

function onlyHoldsTools(uses: NodePath[], { isLive }: Leftovers): boolean {
  return PLACES_OF_HANDLERS.some((keys) => {
    const fate = fateOf(uses, keys);
    return fate.isHandler && !fate.uses.some(isLive);
  });
}

/** Makes an import load `specifier` instead, or with none makes it load nothing. */
export function cutImport(load: NodePath, { isUnused }: ToolImport, specifier: string | undefined): Cut {
  const isDeclaration = load.isImportDeclaration();
  if (specifier === undefined) {
    if (isDeclaration) return cutOf(load, ";");
    return cutOf(load, (load.get("callee") as NodePath).isImport() ? "Promise.resolve({}" : "Object(", ")");
  }
  const quoted = JSON.stringify(specifier);
  if (!isDeclaration) return cutOf(load.get("arguments.0"), quoted);
  // TypeScript drops an import whose names are unused, and with it what the module does as it loads.
  return isUnused && !load.node.attributes?.length
    ? cutOf(load, `import ${quoted};`)
    : cutOf(load.get("source"), quoted);
}
