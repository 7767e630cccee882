import type { NodePath } from "@babel/traverse";
import { VISITOR_KEYS, type Node } from "@babel/types";
import { importOf, isRegisteringFunction } from "./imports";
import { buildsSchema } from "./schemas";
import { definitionOf, globalName, isCall, isMember, isType, keyOf, methodOf } from "./syntax";

const ALWAYS_AN_EFFECT =
  /^(Assignment|Update|Await|Yield|TaggedTemplate)Expression$|^(Decorator|StaticBlock|ArrayPattern)$|^(Throw|While|DoWhile|For|ForOf)Statement$/;
/** Every part of these is evaluated, once and in the order of the source. */
const EVALUATES_ALL_PARTS =
  /^(Object|Array|Call|New|Member|Binary|Unary|Sequence|TSAs|TSSatisfies|TSNonNull)Expression$|^(ObjectProperty|SpreadElement|TemplateLiteral)$/;

/** Whether evaluating this could do more than make a value. A call does, unless it is known not to. */
export function hasEffects(code: NodePath): boolean {
  return isEffect(code) || evaluatedParts(code).some(hasEffects);
}

/** The smallest parts that, evaluated in turn, do all that evaluating `code` does. */
export function effectsOf(code: NodePath): NodePath[] {
  if (!hasEffects(code)) return [];
  const parts =
    isEffect(code) || !EVALUATES_ALL_PARTS.test(code.type) ? [code] : evaluatedParts(code).flatMap(effectsOf);
  // A property cannot stand outside its object.
  return code.isObjectExpression() && parts.some(({ parent }) => parent === code.node) ? [code] : parts;
}

/** Whether a loop over this only reads it. A loop over a generator, say, runs its code. */
export function isPlainList(expression: NodePath): boolean {
  const list = definitionOf(expression);
  if (list.isArrayExpression() || importOf(expression)) return true;
  return isCall(list) && /^Object\.(keys|values|entries)$/.test(globalName(list.get("callee")));
}

function evaluatedParts(code: NodePath): NodePath[] {
  if (isType(code)) return [];
  if (code.isFunction() || code.isClassProperty({ static: false })) {
    const { computed, decorators } = code.node as { computed?: boolean; decorators?: Node[] };
    return [
      ...(decorators ? (code.get("decorators") as NodePath[]) : []),
      ...(computed ? [code.get("key") as NodePath] : []),
    ];
  }
  return (VISITOR_KEYS[code.type] ?? []).flatMap((key) => code.get(key)).filter(({ node }) => node);
}

function isEffect(path: NodePath): boolean {
  if (ALWAYS_AN_EFFECT.test(path.type) || path.isUnaryExpression({ operator: "delete" })) return true;
  if (path.isVariableDeclaration()) return path.node.kind.includes("using");
  if (isCall(path) || path.isNewExpression()) return !onlyMakesValue(path);
  if (path.isSpreadElement() && !path.parentPath.isObjectExpression()) return !isPlainList(path.get("argument"));
  if (path.isSpreadElement()) return gettersOf(path).size > 0 && !isPlainObject(path.get("argument"));
  if (!isMember(path) && !path.parentPath?.isObjectPattern()) return false;
  const key = keyOf(path);
  return key === undefined ? gettersOf(path).size > 0 : gettersOf(path).has(key);
}

function isPlainObject(expression: NodePath): boolean {
  const made = definitionOf(expression);
  return made.isObjectExpression() && !made.get("properties").some((one) => one.isObjectMethod({ kind: "get" }));
}

const gettersByFile = new WeakMap<Node, Set<string | undefined>>();

/** The names of the file's getters. To read any other property counts as no effect. */
function gettersOf(path: NodePath): Set<string | undefined> {
  const program = path.scope.getProgramParent().path;
  if (!gettersByFile.has(program.node)) {
    const names = new Set<string | undefined>();
    program.traverse({ Method: (method) => void (method.node.kind === "get" && names.add(keyOf(method))) });
    gettersByFile.set(program.node, names);
  }
  return gettersByFile.get(program.node)!;
}

function onlyMakesValue(call: NodePath): boolean {
  const callee = call.get("callee") as NodePath;
  const [first] = call.get("arguments") as NodePath[];
  const imported = importOf(callee);
  const global = globalName(callee);
  const method = methodOf(call);
  if (call.node.leadingComments?.some(({ value }) => /[@#]__PURE__/.test(value))) return true;
  if (isRegisteringFunction(callee) || buildsSchema(callee)) return true;
  if (imported?.from === "react" && imported.name === "useMemo") return !!first && runsNothing(definitionOf(first));
  if (imported) return imported.from === "react" && imported.name === "useCallback";
  if (/^(Date|Symbol|Object\.(keys|values|entries))$/.test(global)) return true;
  if (/^(Map|Set)$/.test(global)) return !first || isPlainList(first);
  if (global === "Object.freeze") return !!first && (first.isObjectExpression() || first.isArrayExpression());
  if (method) return method.name === "join" && method.receiver.isArrayExpression();
  return runsNothing(definitionOf(callee));
}

const verdicts = new WeakMap<Node, boolean>();

/** Whether a function or a class of this file can be called with no effect. */
function runsNothing(callee: NodePath): boolean {
  if (!verdicts.has(callee.node)) {
    // One that calls itself may never return.
    verdicts.set(callee.node, false);
    verdicts.set(callee.node, codeRunBy(callee)?.some(hasEffects) === false);
  }
  return verdicts.get(callee.node)!;
}

function codeRunBy(callee: NodePath): NodePath[] | undefined {
  if (callee.isFunction()) return [...callee.get("params"), callee.get("body")];
  if (!callee.isClass() || callee.node.superClass) return undefined;
  return callee.get("body.body").flatMap((member) => {
    if (member.isClassMethod({ kind: "constructor" })) return codeRunBy(member)!;
    return (member.node as { value?: Node }).value ? [member.get("value") as NodePath] : [];
  });
}
