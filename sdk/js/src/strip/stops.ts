import type { ToolImport } from "./tool-imports";

const MOVE_IT = "Move the tool to appduct.tools.js, which only a development build loads.";

/** `place` is a file and a line. */
export function handlerWouldShip(place: string): Error {
  return new Error(
    `${place}: this handler would ship, since appduct cannot remove it and be sure that the app does the same. ${MOVE_IT} ` +
      "Or write the handler in the call of registerTool, as a plain function.",
  );
}

export function moduleWouldShip(place: string, { specifier, isUnused }: ToolImport): Error {
  const name = JSON.stringify(specifier);
  const cause = isUnused ? "it may do something as it loads" : "this file does more with its tools than register them";
  return new Error(
    `${place}: only tools use ${name}, but it would ship, since ${cause}. ${MOVE_IT} ` +
      `If the app needs the module, add the line: import ${name};`,
  );
}
