import type { NodePath } from "@babel/traverse";
import { importOf, loadedBy } from "./imports";
import { definitionOf, isCall, keyOf, readProgram } from "./syntax";

const PREFIXES = new Map([
  ["registerTool", "tool:"],
  ["registerEvent", "event:"],
  ["exposeStore", "tool:store_"],
]);

export interface Declarations {
  /** Such as "tool:log_in", for each call whose name can be read from the text. */
  readonly keys: string[];
  /** Where the first statement that loads the SDK ends. */
  readonly afterImport: number;
}

/** What a module registers. Undefined if it does not load the SDK, or if it has an error for the bundler to report. */
export function findDeclarations(source: string, file: string): Declarations | undefined {
  const keys: string[] = [];
  let afterImport: number | undefined;
  try {
    readProgram(source, file).traverse({
      enter(path) {
        if (loadedBy(path) === "appduct") afterImport ??= path.find((at) => at.parentPath!.isProgram())!.node.end!;
        if (!isCall(path)) return;
        const callee = importOf(path.get("callee"));
        const prefix = callee?.from === "appduct" && PREFIXES.get(callee.name ?? "");
        const [first] = path.get("arguments");
        const name = prefix && first && nameIn(definitionOf(first));
        if (name) keys.push(prefix + name);
      },
    });
  } catch {
    return undefined;
  }
  return afterImport === undefined ? undefined : { keys, afterImport };
}

function nameIn(argument: NodePath): string | undefined {
  if (argument.isStringLiteral()) return argument.node.value;
  const properties = argument.isObjectExpression() ? argument.get("properties") : [];
  const property = properties.find((one) => keyOf(one) === "name");
  return property?.isObjectProperty() ? nameIn(definitionOf(property.get("value"))) : undefined;
}
