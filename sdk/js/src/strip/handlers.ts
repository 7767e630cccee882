// Finds the handlers that are left once all that can go has gone.
import type { NodePath } from "@babel/traverse";
import type { Part } from "./definitions";
import { importOf, isRegisteringFunction, loadedBy } from "./imports";
import { mentionsOf, type Leftovers } from "./leftovers";
import type { Removal } from "./registrations";
import { definitionOf, isCall, isMember, keyOf, methodOf, unwrapped } from "./syntax";

const DEVELOPMENT_TEST =
  /^(__DEV__|import\.meta\.(env\.DEV|dev|hot)|process\.env\.NODE_ENV ?(!==? ?.production.|===? ?.development.))( ?&&[^|?]*)?$/;

export function handlersLeft(
  program: NodePath,
  registrations: Removal[],
  parts: Part[],
  leftovers: Leftovers,
  source: string,
): NodePath[] {
  const { isLive } = leftovers;
  const calls = registrations.filter(
    ({ path }) => isCall(path) && importOf(path.get("callee"))?.name !== "registerEvent",
  );
  const registersFromAfar = registrations.some(({ path }) => !isCall(path) || !isWrittenOut(firstArgument(path)));
  const registersUnseen = hasUnseenRegistrations(program, leftovers);
  const apart = parts.filter(({ path, fate }) => {
    if (!isLive(path) || !codeIn(path).length) return false;
    if (looksLikeHandler(path) && (registersUnseen || methodOf(path.parentPath!.parentPath!)?.name === "update"))
      return true;
    if (fate.uses.some(isLive)) return false;
    return fate.isHandler || (registersFromAfar && looksLikeHandler(path) && fate.losses.some(isLive));
  });
  const inline = calls.flatMap(({ path, kept }) => kept.filter((part) => isLive(part) && makesHandler(part, path)));
  return [...apart.map(({ path }) => path), ...inline.flatMap(codeIn)].filter((path) => !isGuarded(path, source));

  /** The functions that are written in `code`, or that the file declares for it alone. */
  function codeIn(code: NodePath): NodePath[] {
    const found: NodePath[] = [];
    const note = (path: NodePath) => {
      if (path.isFunction() && isLive(path)) found.push(path);
      const isCalled = path.key === "callee" && isCall(path.parentPath!);
      if (!path.isReferencedIdentifier() || isCalled || !/Function|Class/.test(definitionOf(path).type)) return;
      const mentions = mentionsOf(path.scope.getBinding((path.node as { name: string }).name)!);
      if (isLive(path) && mentions.filter(isLive).length === 1) found.push(path);
    };
    note(code);
    code.traverse({ enter: note });
    return found;
  }
}

/** Whether `registerTool` is still there: handed on as a value, or taken from a module that was loaded in an unusual way. */
function hasUnseenRegistrations(program: NodePath, { isLive }: Leftovers): boolean {
  let [isHandedOn, isLoadedLate, isCalledByName] = [false, false, false];
  program.traverse({
    enter(path) {
      isLoadedLate ||= isCall(path) && loadedBy(path) === "appduct";
      if (!isMember(path) && !path.isReferencedIdentifier()) return;
      const name = isMember(path) ? keyOf(path) : (path.node as { name: string }).name;
      const isOnlyNamed = path.key === "init" || path.parent.type.startsWith("Export");
      isHandedOn ||= !isOnlyNamed && isRegisteringFunction(path) && isLive(path);
      isCalledByName ||= name === "registerTool" && path.key === "callee" && isLive(path);
    },
  });
  return isHandedOn || (isLoadedLate && isCalledByName);
}

function firstArgument(call: NodePath): NodePath | undefined {
  const [first] = call.get("arguments") as NodePath[];
  return first && unwrapped(first);
}

function isWrittenOut(definition: NodePath | undefined): boolean {
  return !!definition?.isObjectExpression() && definition.get("properties").every((one) => !one.isSpreadElement());
}

/** Whether this kept part of a registration gives its handler, or its whole definition. */
function makesHandler(part: NodePath, call: NodePath): boolean {
  const definition = firstArgument(call);
  const property = part.find(({ parent }) => parent === definition?.node);
  if (!definition || !(part === definition || part.isDescendant(definition))) return false;
  return !property?.isObjectMember() || keyOf(property) === "handler";
}

function looksLikeHandler(path: NodePath): boolean {
  if (!path.isObjectMember() || keyOf(path) !== "handler") return false;
  return (path.parentPath.get("properties") as NodePath[]).some((other) => keyOf(other) === "description");
}

/** Bundlers drop the code behind a test for development. */
export function isGuarded(code: NodePath, source: string): boolean {
  return code.getAncestry().some(({ key, parent }) => {
    const isBehindAnd = parent.type === "LogicalExpression" && parent.operator === "&&" && key === "right";
    const test = isBehindAnd ? parent.left : key === "consequent" && "test" in parent && parent.test;
    return !!test && DEVELOPMENT_TEST.test(source.slice(test.start!, test.end!));
  });
}
