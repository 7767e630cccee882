import type { NodePath } from "@babel/traverse";
import type { Node } from "@babel/types";
import { importOf } from "./imports";
import { definitionOf, isCall, isMember, keyOf, unwrapped } from "./syntax";

export const SCHEMA_LIBRARY = /^(zod|valibot|arktype|typebox|@sinclair\/typebox|@valibot\/to-json-schema)(\/|$)/;
// The parts of those libraries that check data, change their settings, or lead to something other than a schema.
const NOT_A_BUILDER =
  /[pP]arse|[aA]ssert|[dD]ecode|[eE]ncode|[cC]onfig|[rR]egist|^(set|delete)[A-Z]|^(is|spa|allows|from|options|implement|~standard|Value|Check)$/;

/** Whether calling this makes a schema: `z.object({}).strict`, or `base.extend` where `base` was made that way. */
export function buildsSchema(callee: NodePath): boolean {
  // To call a schema itself, as ArkType allows, checks data.
  return (isMember(unwrapped(callee)) || importOf(callee) !== undefined) && leadsToLibrary(callee, new Set());
}

function leadsToLibrary(expression: NodePath, seen: Set<Node>): boolean {
  const imported = importOf(expression);
  if (imported) return SCHEMA_LIBRARY.test(imported.from) && !NOT_A_BUILDER.test(imported.name ?? "");
  const path = definitionOf(expression);
  if (seen.has(path.node)) return false;
  seen.add(path.node);
  if (isCall(path)) return leadsToLibrary(path.get("callee"), seen);
  if (!isMember(path)) return false;
  const key = keyOf(path);
  return key !== undefined && !NOT_A_BUILDER.test(key) && leadsToLibrary(path.get("object"), seen);
}
