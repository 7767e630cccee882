export { findDeclarations } from "./declarations";
export { appImportsOf, dropQuietImports, loadsQuietly } from "./modules";
export { specifiersIn } from "./specifiers";
export { strip } from "./strip";
export type { ToolImport } from "./tool-imports";
