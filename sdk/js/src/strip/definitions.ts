import type { NodePath } from "@babel/traverse";
import type { Program } from "@babel/types";
import { cutOf, cutValue, type Cut } from "./cuts";
import { fateOf, type Fate } from "./flow";
import { keyOf, unwrapped } from "./syntax";

/** A value that may be a part of a definition that is written apart from its registration, as in a list of tools. */
export interface Part {
  readonly path: NodePath;
  readonly fate: Fate;
  /** Leaves the list or the object around it as it is, so a loop over the tools runs as often as before. */
  readonly cut: Cut;
}

/** Every function, property and item of a list in the file, with where it goes. */
export function findParts(program: NodePath<Program>, isRemoved: (path: NodePath) => boolean): Part[] {
  const parts: Part[] = [];
  program.traverse({
    enter(path) {
      if (!isPart(path) || isRemoved(path)) return;
      if (path.isObjectMember()) {
        const key = keyOf(path)!;
        parts.push({ path, fate: fateOf([path.parentPath], [key]), cut: cutOf(path, `${JSON.stringify(key)}:0`) });
      } else parts.push({ path, fate: fateOf([path], []), cut: cutValue(path) });
    },
  });
  return parts;
}

function isPart(path: NodePath): boolean {
  if (path.isObjectMember())
    return path.parentPath.isObjectExpression() && ![undefined, "__proto__"].includes(keyOf(path));
  if (path.parentPath!.isObjectProperty() || !path.isExpression()) return false;
  return (
    unwrapped(path).isFunction() || path.listKey === "elements" || (path.listKey === "arguments" && path.isIdentifier())
  );
}
