import type { BuiltinContext } from "../core/calls";
import type { JsonObject } from "../core/json";
import type { Builtin } from "./tool";

export const actTool: Builtin = ({ loadScreen }) =>
  loadScreen && {
    name: "act",
    description:
      "Work the screen, and get what changed. Steps: {click:T} {fill:T,text} {select:T,option} {press:'Enter',on?:T} " +
      "{hover:T} {scroll:T|'down'} {goto:url} {wait:T} {gone:T}. " +
      "T is a role and name from screen ('button Pay', 'row Tea > button Remove'), text or CSS. " +
      "Each step waits for its T, up to timeoutMs.",
    inputSchema: {
      type: "object",
      properties: { steps: { type: "array", items: { type: "object" }, minItems: 1, maxItems: 100 } },
      required: ["steps"],
      additionalProperties: false,
    },
    annotations: { destructiveHint: true },
    timeoutMs: 60_000,
    handler: async ({ steps }: { steps: JsonObject[] }, context) =>
      (await loadScreen()).act(steps, context as BuiltinContext),
  };
