import type { Binding, NodePath } from "@babel/traverse";
import type { Node } from "@babel/types";
import { isCall, isMember, keyOf, methodOf, unwrapped } from "./syntax";

/** An export of a module, or with no `name` the module itself. */
export interface Imported {
  readonly from: string;
  readonly name?: string | undefined;
  /** The declaration, or the call of `require` or `import`. */
  readonly load: NodePath;
}

const REGISTERING = ["appduct:registerTool", "appduct:registerEvent", "appduct/react:useAppductTool"];

export function isRegisteringFunction(path: NodePath): boolean {
  const imported = importOf(path);
  return imported !== undefined && REGISTERING.includes(`${imported.from}:${imported.name}`);
}

/** The module that this statement or call loads. */
export function loadedBy(path: NodePath): string | undefined {
  if (path.isImportDeclaration() || path.isExportDeclaration()) {
    const node = path.node as { source?: { value: string }; importKind?: string; exportKind?: string };
    return /^type/.test(node.importKind ?? node.exportKind ?? "") ? undefined : node.source?.value;
  }
  if (!isCall(path) || !(path.get("callee").isImport() || path.get("callee").isIdentifier({ name: "require" }))) return;
  const [from] = path.node.arguments;
  if (from?.type === "TemplateLiteral" && from.expressions.length === 0) return from.quasis[0]!.value.raw;
  return from?.type === "StringLiteral" ? from.value : undefined;
}

/** What an expression stands for, through `import`, `require`, `import()` and constants that rename them. */
export function importOf(expression: NodePath, seen = new Set<Node>()): Imported | undefined {
  const path = unwrapped(expression);
  if (seen.has(path.node)) return undefined;
  seen.add(path.node);
  const from = loadedBy(path);
  if (from !== undefined) return { from, load: path };
  if (path.isAwaitExpression()) return importOf(path.get("argument"), seen);
  if (isMember(path)) return exportOf(importOf(path.get("object"), seen), keyOf(path));
  const binding = path.isIdentifier() ? path.scope.getBinding(path.node.name) : undefined;
  return binding && importOfBinding(binding, seen);
}

export function importOfBinding(
  { path, identifier, constantViolations }: Binding,
  seen = new Set<Node>(),
): Imported | undefined {
  if (constantViolations.length > 0) return undefined;
  const { node, parentPath } = path;
  if (parentPath?.isImportDeclaration()) {
    const imported = node.type === "ImportSpecifier" ? node.imported : undefined;
    const name = imported?.type === "Identifier" ? imported.name : imported?.value;
    return { from: parentPath.node.source.value, name, load: parentPath };
  }
  const [pattern, value] = path.isVariableDeclarator()
    ? [path.get("id") as NodePath, path.get("init") as NodePath]
    : [path, promiseBehind(path)];
  const module = value?.node ? importOf(value, seen) : undefined;
  if (pattern.isIdentifier()) return module;
  const properties = pattern.isObjectPattern() ? pattern.get("properties") : [];
  const property = properties.find((one) => one.isObjectProperty() && one.node.value === identifier);
  return property && exportOf(module, keyOf(property));
}

function exportOf(module: Imported | undefined, name: string | undefined): Imported | undefined {
  return module && module.name === undefined && name !== undefined ? { ...module, name } : undefined;
}

/** For the `value` of `promise.then((value) => …)`, the promise. */
function promiseBehind(parameter: NodePath): NodePath | undefined {
  const callback = parameter.parentPath!;
  if (parameter.listKey !== "params" || parameter.key !== 0 || callback.key !== 0) return undefined;
  const method = methodOf(callback.parentPath!);
  return method?.name === "then" ? method.receiver : undefined;
}
