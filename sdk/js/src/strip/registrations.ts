import type { NodePath } from "@babel/traverse";
import type { Program } from "@babel/types";
import { cutAround, cutOf, type Cut } from "./cuts";
import { effectsOf, hasEffects, isPlainList } from "./effects";
import { isRegisteringFunction } from "./imports";
import { definitionOf, isCall, methodOf, unwrapped } from "./syntax";

const INERT_REGISTRATION = "Object.assign(()=>{},{update(){},post(){}}";

/** Code that is taken out, apart from the parts of it that have an effect. */
export interface Removal {
  readonly path: NodePath;
  readonly kept: NodePath[];
  readonly cuts: Cut[];
}

/** Every call that registers a tool or an event, and every list that a loop does nothing with but register. */
export function findRegistrations(program: NodePath<Program>): Removal[] {
  const found: Removal[] = [];
  const removeList = (list: NodePath) => {
    if (isPlainList(list) && !hasEffects(list))
      found.push({ path: list, kept: [], cuts: [cutOf(list, "Array(", ")")] });
  };
  program.traverse({
    enter(path) {
      if (isRegistration(path)) found.push(removeCall(path));
      else if (path.isForOfStatement() && !path.node.await && path.get("left").isVariableDeclaration()) {
        if (onlyRegisters(path.get("body"))) removeList(path.get("right"));
      } else if (isCall(path)) {
        const { receiver, name } = methodOf(path) ?? {};
        const [callback] = path.get("arguments");
        const loops = name === "forEach" || (name === "map" && isOnlyLoopedOver(path));
        if (loops && callback && onlyRegisters(callback)) removeList(receiver!);
        if (callback && /^(forEach|map)$/.test(name ?? "") && isRegisteringFunction(callback)) {
          found.push({ path: callback, kept: [], cuts: [cutOf(callback, `()=>${INERT_REGISTRATION}`, ")")] });
        }
      }
    },
  });
  return found;
}

/** A call that registers, or the `update` of what one returned. */
export function isRegistration(path: NodePath): boolean {
  const registers = (call: NodePath) => isCall(call) && isRegisteringFunction(call.get("callee"));
  const method = methodOf(path);
  return registers(path) || (method?.name === "update" && registers(definitionOf(method.receiver)));
}

function removeCall(call: NodePath): Removal {
  const kept = (call.get("arguments") as NodePath[]).flatMap(effectsOf);
  // Each starts with a word, so that it cannot join a line before it that has no semicolon.
  const cuts = call.parentPath!.isExpressionStatement()
    ? cutAround(call, kept, "void[", "]")
    : cutAround(call, kept, `${INERT_REGISTRATION},void[`, "])");
  return { path: call, kept, cuts };
}

/** Whether a callback or a loop's body does nothing else. */
function onlyRegisters(code: NodePath): boolean {
  const path = unwrapped(code);
  if (path.isFunction()) return onlyRegisters(path.get("body"));
  if (path.isBlockStatement()) return path.node.body.length > 0 && path.get("body").every(onlyRegisters);
  if (path.isIfStatement())
    return !path.node.alternate && !hasEffects(path.get("test")) && onlyRegisters(path.get("consequent"));
  if (path.isExpressionStatement()) return onlyRegisters(path.get("expression"));
  // In the body of a loop, a `return` would end the function around it.
  if (path.isReturnStatement())
    return isLastOfFunction(path) && !!path.node.argument && onlyRegisters(path.get("argument") as NodePath);
  return isRegisteringFunction(path) || (isRegistration(path) && !hasEffects(path));
}

function isLastOfFunction(statement: NodePath): boolean {
  return statement.parentPath!.parentPath!.isFunction();
}

/** Whether nothing can tell an empty list from this list of disposers, each of which does nothing. */
function isOnlyLoopedOver({ parentPath: parent }: NodePath): boolean {
  if (!parent!.isVariableDeclarator() || parent.node.id.type !== "Identifier") return parent!.isExpressionStatement();
  return parent.scope.getBinding(parent.node.id.name)!.referencePaths.every((use) => {
    const loop = use.parentPath!;
    if (loop.isForOfStatement()) return onlyCallsLocal(loop.get("body"), loop);
    const call = loop.parentPath;
    const [callback] = call && methodOf(call)?.name === "forEach" ? (call.get("arguments") as NodePath[]) : [];
    return !!callback?.isFunction() && onlyCallsLocal(callback.get("body"), callback);
  });
}

/** Whether `body` is just `off()`, where `owner` declares `off`. */
function onlyCallsLocal(body: NodePath, owner: NodePath): boolean {
  if (body.isBlockStatement()) return body.get("body").every((statement) => onlyCallsLocal(statement, owner));
  if (body.isExpressionStatement()) return onlyCallsLocal(body.get("expression"), owner);
  if (!isCall(body) || body.node.arguments.length > 0) return false;
  return body.node.callee.type === "Identifier" && owner.scope.hasOwnBinding(body.node.callee.name);
}
