export { appImportsOf, dropQuietImports, loadsQuietly, reachable } from "./modules";
export { handlerWouldShip, moduleWouldShip } from "./stops";
export { MAY_REGISTER, strip } from "./strip";
export { isScript, SCRIPT_EXTENSIONS } from "./syntax";
export type { ToolImport } from "./tool-imports";

/** The export condition of a production build that keeps the live SDK, and so its tools. */
export const LIVE_CONDITION = "appduct-live";
