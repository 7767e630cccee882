import type { Narrowing } from "./show";
import type { Builtin } from "./tool";

export const screenTool: Builtin = ({ loadScreen, notes }) =>
  loadScreen && {
    name: "screen",
    description:
      "See the screen: an outline of `role name = value [states]`. " +
      "Narrow it with `within` (a target, as in act) or `find` (text).",
    inputSchema: {
      type: "object",
      properties: { within: { type: "string" }, find: { type: "string" } },
      additionalProperties: false,
    },
    annotations: { readOnlyHint: true },
    handler: async (narrowing: Narrowing) =>
      (await loadScreen()).show(
        narrowing,
        notes.flatMap((note) => note() ?? []),
      ),
  };
