import { parse, type ParserPlugin } from "@babel/parser";
import traverse, { type NodePath } from "@babel/traverse";
import type { CallExpression, MemberExpression, Node, Program } from "@babel/types";

export function readProgram(source: string, file: string): NodePath<Program> {
  const typeScript: ParserPlugin[] = file.endsWith("x") ? ["typescript", "jsx"] : ["typescript"];
  const language: ParserPlugin[] = /\.[cm]?tsx?$/.test(file) ? typeScript : ["flow", "jsx"];
  const tree = parse(source, {
    sourceType: "unambiguous",
    plugins: [...language, "decorators", "decoratorAutoAccessors"],
    errorRecovery: true,
  });
  let program!: NodePath<Program>;
  traverse(tree, { Program: (path) => void (program = path) });
  return program;
}

export function isCall(path: NodePath): path is NodePath<CallExpression> {
  return /^(Optional)?CallExpression$/.test(path.type);
}

export function isMember(path: NodePath): path is NodePath<MemberExpression> {
  return /^(Optional)?MemberExpression$/.test(path.type);
}

export function isTypeWrapper(path: NodePath): boolean {
  return /^(TSAs|TSSatisfies|TSNonNull|TSInstantiation|TypeCast)Expression$|^TSTypeAssertion$/.test(path.type);
}

/** Types are gone by the time the code runs. */
export function isType(path: NodePath): boolean {
  return path.isTSType() || path.isTSInterfaceDeclaration() || path.isFlowType();
}

/** Looks through TypeScript's wrappers, and the `(0, f)` of compiled code. */
export function unwrapped(path: NodePath): NodePath {
  if (path.isSequenceExpression() && path.node.expressions.length === 2 && path.get("expressions")[0]!.isLiteral()) {
    return unwrapped(path.get("expressions")[1]!);
  }
  return isTypeWrapper(path) ? unwrapped(path.get("expression")) : path;
}

/** The name of a property, where it is read or defined. Undefined if the name is computed as the code runs. */
export function keyOf({ node }: NodePath): string | undefined {
  const { key, property, computed } = node as { key?: Node; property?: Node; computed?: boolean };
  const name = key ?? property;
  if (name?.type === "StringLiteral" || name?.type === "NumericLiteral") return String(name.value);
  return name?.type === "Identifier" && !computed ? name.name : undefined;
}

/** For `list.push(x)`, the list and "push". */
export function methodOf(call: NodePath): { receiver: NodePath; name: string } | undefined {
  const callee = isCall(call) ? call.get("callee") : undefined;
  return callee && isMember(callee) ? { receiver: callee.get("object"), name: keyOf(callee) ?? "" } : undefined;
}

/** Such as "Object.values". Empty for anything that the file declares. */
export function globalName(path: NodePath): string {
  if (path.isIdentifier()) return path.scope.getBinding(path.node.name) ? "" : path.node.name;
  return isMember(path) ? `${globalName(path.get("object"))}.${keyOf(path)}` : "";
}

/** The function, class or first value that a name stands for, if it is never assigned again. Else the expression. */
export function definitionOf(expression: NodePath): NodePath {
  const path = unwrapped(expression);
  const binding = path.isIdentifier() ? path.scope.getBinding(path.node.name) : undefined;
  if (binding?.constantViolations.length !== 0) return path;
  const declared = binding.path;
  if (declared.isFunctionDeclaration() || declared.isClassDeclaration()) return declared;
  const hasValue = declared.isVariableDeclarator() && declared.node.id.type === "Identifier" && declared.node.init;
  return hasValue ? unwrapped(declared.get("init") as NodePath) : path;
}
