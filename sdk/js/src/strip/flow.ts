// Follows one value through a file, to learn whether anything but a registration can see it.
import type { Binding, NodePath } from "@babel/traverse";
import type { Function as FunctionNode, Node } from "@babel/types";
import { importOf, isRegisteringFunction } from "./imports";
import { isRegistration } from "./registrations";
import { definitionOf, globalName, isCall, isMember, isType, isTypeWrapper, keyOf, methodOf } from "./syntax";

/** The way from an expression to the value inside it. In `[{ handler }]`, the handler is at `[ITEM, "handler"]`. */
type Keys = readonly string[];
const ITEM = "[]";
export const ANY_KEY = "*";
const MAX_DEPTH = 6;

const TAKES_CALLBACK = /^(forEach|map|flatMap|filter|find|some|every)$/;
const RETURNS_ITEMS = /^(filter|slice|concat|reverse|toReversed)$/;

export interface Fate {
  /** Whether it is given to a registration, and whether as the handler. */
  readonly registered: boolean;
  readonly isHandler: boolean;
  /** Where the app calls it, exports it, or hands it to code that is not in this file. */
  readonly uses: NodePath[];
  /** Where it goes on in a way that is not followed. */
  readonly losses: NodePath[];
}

export function fateOf(values: NodePath[], keys: Keys): Fate {
  const flow = new Flow();
  for (const value of values) flow.follow(value, keys);
  return flow;
}

class Flow implements Fate {
  registered = false;
  isHandler = false;
  readonly uses: NodePath[] = [];
  readonly losses: NodePath[] = [];
  private readonly seen = new Map<Node, Set<string>>();

  /** `path` is an expression that holds the value at `keys`. */
  follow(path: NodePath, keys: Keys): void {
    const seen = this.seen.get(path.node) ?? new Set();
    if (seen.has(keys.join()) || path.find(isType)) return;
    this.seen.set(path.node, seen.add(keys.join()));
    const parent = path.parentPath!;
    const isInside = keys.length > 0;

    if (keys.length > MAX_DEPTH || hasAccessors(path)) this.losses.push(path);
    else if (path.isExportDeclaration() || /^(Export|JSX)/.test(parent.type) || path.key === "callee")
      this.uses.push(path);
    else if (parent.isExpressionStatement()) return;
    else if (onlyLooksAt(path)) return void (isInside || this.losses.push(path));
    else if (isTypeWrapper(parent) || parent.isConditionalExpression()) this.follow(parent, keys);
    else if (parent.isLogicalExpression() && (isInside || path.key === "right")) this.follow(parent, keys);
    else if (parent.isAwaitExpression()) this.follow(parent, keys);
    else if (parent.isArrayExpression()) this.follow(parent, [ITEM, ...keys]);
    else if (parent.isObjectProperty() && path.key === "value")
      this.follow(parent.parentPath, [keyOf(parent) ?? ANY_KEY, ...keys]);
    else if (parent.isSpreadElement() && isInside) this.spread(parent, keys);
    else if (isMember(parent) && path.key === "object" && isInside) this.read(parent, keys);
    else if (parent.isVariableDeclarator()) this.assign(parent.get("id"), keys);
    else if (parent.isAssignmentExpression({ operator: "=" }) && path.key === "right") {
      this.assign(parent.get("left"), keys);
      this.follow(parent, keys);
    } else if (parent.isForOfStatement() && isList(keys)) {
      const left = parent.get("left");
      this.assign(left.isVariableDeclaration() ? left.get("declarations")[0]!.get("id") : left, keys.slice(1));
    } else if (parent.isReturnStatement() || (parent.isArrowFunctionExpression() && path.key === "body")) {
      this.returnFrom(path.getFunctionParent(), path, keys);
    } else if (path.listKey === "arguments") this.pass(path, keys);
    else this.losses.push(path);
  }

  private spread(spread: NodePath, keys: Keys): void {
    const parent = spread.parentPath!;
    if (spread.listKey !== "arguments") this.follow(parent, keys);
    else if (methodOf(parent)?.name === "push") this.pass(spread, keys.slice(1));
    else this.uses.push(spread);
  }

  private read(member: NodePath, keys: Keys): void {
    if (member.key === "callee") this.callMethod(member.parentPath!, keyOf(member) ?? "", keys);
    else if (member.key === "left" && member.parentPath!.isAssignmentExpression({ operator: "=" })) return;
    else if (matches(keyOf(member), keys)) this.follow(member, keys.slice(1));
  }

  private callMethod(call: NodePath, name: string, keys: Keys): void {
    const [argument] = call.get("arguments") as NodePath[];
    // An object's own method sees all of it, as `this`.
    if (!isList(keys)) return void this.uses.push(call);
    if (TAKES_CALLBACK.test(name) && argument) this.callWith(argument, 0, keys.slice(1), 2);
    else if (!RETURNS_ITEMS.test(name) && !/^(push|unshift)$/.test(name)) this.losses.push(call);
    if (RETURNS_ITEMS.test(name)) this.follow(call, keys);
    if (name === "find") this.follow(call, keys.slice(1));
  }

  private pass(argument: NodePath, keys: Keys): void {
    const call = argument.parentPath!;
    const callee = call.get("callee") as NodePath;
    const global = globalName(callee);
    const method = methodOf(call);
    const rest = keys.slice(1);
    if (isRegistration(call)) this.register(keys);
    else if (isReactHook(callee, "useCallback") && argument.key === 0) this.follow(call, keys);
    else if (global === "Object.freeze") this.follow(call, keys);
    else if (global === "Object.keys" && keys.length > 0) return;
    else if (global === "Object.values" && keys.length > 0) this.follow(call, [ITEM, ...rest]);
    else if (global === "Object.entries" && keys.length > 0) this.follow(call, [ITEM, "1", ...rest]);
    else if (method && /^(push|unshift)$/.test(method.name)) this.store(method.receiver, [ITEM, ...keys]);
    else if (/^(Map|Set|Object\.assign)$/.test(global) || (method && isCollection(method.receiver)))
      this.losses.push(call);
    else this.callWith(callee, argument.key as number, keys);
  }

  private register(keys: Keys): void {
    this.registered = true;
    this.isHandler ||= keys.join() === "handler";
  }

  /** A list's callback that takes more than `maxParams` gets the whole list too. */
  private callWith(callee: NodePath, index: number, keys: Keys, maxParams = Infinity): void {
    const called = definitionOf(callee);
    if (isRegisteringFunction(callee)) return this.register(keys);
    if (!called.isFunction()) return this.handOver(callee, keys);
    const params = called.get("params");
    const call = callee.parentPath!.node as { arguments?: Node[] };
    const isSpread = [...called.node.params, ...(call.arguments ?? [])].some(({ type }) => /^(Rest|Spread)/.test(type));
    if (isSpread || params.length > maxParams || readsArguments(called)) this.losses.push(callee);
    else if (params[index]) this.assign(params[index], keys);
  }

  /** In `registerTool(define({ handler }))`, an unknown function has the handler, but only for the sake of the tool. */
  private handOver(callee: NodePath, keys: Keys): void {
    const call = callee.parentPath!;
    const result = new Flow();
    for (const [node, seen] of this.seen) result.seen.set(node, seen);
    if (keys.at(-1) === "handler") result.follow(call, keys);
    if (result.isHandler) this.register(["handler"]);
    (result.isHandler && result.uses.length === 0 ? this.losses : this.uses).push(call);
  }

  private returnFrom(from: NodePath<FunctionNode> | null, value: NodePath, keys: Keys): void {
    if (!from || from.node.generator || from.isMethod()) return void this.losses.push(value);
    const parent = from.parentPath;
    const name = from.isFunctionDeclaration() ? from.node.id : parent.isVariableDeclarator() && parent.node.id;
    const binding = name && name.type === "Identifier" ? parent.scope.getBinding(name.name) : undefined;
    if (from.isFunctionExpression() && from.node.id) return void this.losses.push(value);
    for (const mention of binding ? binding.referencePaths : [from]) {
      const call = mention.parentPath!;
      const method = mention.listKey === "arguments" ? methodOf(call)?.name : undefined;
      if (mention.key === "callee" && isCall(call)) this.follow(call, keys);
      else if (method === "map") this.follow(call, [ITEM, ...keys]);
      else if (isCall(call) && isReactHook(call.get("callee"), "useMemo")) this.follow(call, keys);
      else if (method === "flatMap") this.follow(call, isList(keys) ? keys : [ITEM, ...keys]);
      else this.uses.push(mention);
    }
  }

  private assign(target: NodePath, keys: Keys): void {
    if (target.isIdentifier()) this.followBinding(target.scope.getBinding(target.node.name), target, keys);
    else if (isMember(target)) this.store(target.get("object"), [keyOf(target) ?? ANY_KEY, ...keys]);
    else if (keys.length === 0) this.losses.push(target);
    else if (target.isAssignmentPattern()) this.assign(target.get("left"), keys);
    else if (target.isObjectPattern() || target.isArrayPattern()) {
      for (const part of target.get(target.isObjectPattern() ? "properties" : "elements") as NodePath[]) {
        if (part.isRestElement())
          this.assign(part.get("argument"), target.isObjectPattern() ? keys : [ITEM, ...keys.slice(1)]);
        else if (part.isObjectProperty())
          void (matches(keyOf(part), keys) && this.assign(part.get("value"), keys.slice(1)));
        else if (part.node && matches(String(part.key), keys)) this.assign(part, keys.slice(1));
      }
    } else this.losses.push(target);
  }

  /** Only a list or an object that this file makes has no other owner. */
  private store(container: NodePath, keys: Keys): void {
    const made = definitionOf(container);
    if (container.isIdentifier() && (made.isArrayExpression() || made.isObjectExpression())) this.follow(made, keys);
    else (belongsToOthers(container) ? this.uses : this.losses).push(container);
  }

  private followBinding(binding: Binding | undefined, at: NodePath, keys: Keys): void {
    if (!binding) this.uses.push(at);
    for (const mention of binding?.referencePaths ?? []) this.follow(mention, keys);
  }
}

/** Whether the code around this sees no more of it than its type, its keys and which object it is. */
function onlyLooksAt({ key, parent }: NodePath): boolean {
  if (parent.type === "BinaryExpression") return parent.operator === "===" || parent.operator === "!==";
  return key === "test" || parent.type === "UnaryExpression" || parent.type === "ForInStatement";
}

function isList([key]: Keys): boolean {
  return key === ITEM || key === ANY_KEY;
}

/** Whether reading the property `name`, or an unknown one, may lead to the value. */
function matches(name: string | undefined, [key]: Keys): boolean {
  return name === undefined || name === key || key === ANY_KEY || (key === ITEM && /^\d+$/.test(name));
}

function isReactHook(callee: NodePath, name: string): boolean {
  const imported = importOf(callee);
  return imported?.from === "react" && imported.name === name;
}

function isCollection(receiver: NodePath): boolean {
  const made = definitionOf(receiver);
  return made.isNewExpression() && /^(Map|Set)$/.test(globalName(made.get("callee")));
}

/** Such as `module.exports`, `window.app`, an import, or a function's parameter. */
function belongsToOthers(container: NodePath): boolean {
  if (isMember(container)) return belongsToOthers(container.get("object"));
  const kind = container.isIdentifier() ? (container.scope.getBinding(container.node.name)?.kind ?? "global") : "";
  return ["global", "module", "param"].includes(kind);
}

/** A getter or a setter sees the whole object, and runs with no call in sight. */
function hasAccessors(path: NodePath): boolean {
  return (
    path.isObjectExpression() &&
    path.node.properties.some((one) => one.type === "ObjectMethod" && one.kind !== "method")
  );
}

function readsArguments(called: NodePath): boolean {
  let found = false;
  called.traverse({ Identifier: ({ node }) => void (found ||= node.name === "arguments") });
  return found;
}
