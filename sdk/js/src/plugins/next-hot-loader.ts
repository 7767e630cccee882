import { followModule, IMPORTS_SDK } from "./hot-updates";
import { stripper } from "./stripper";

// Turbopack gives an ES module no `module`, and in Next.js 15 no `import.meta.turbopackHot` either.
const MODULE =
  'typeof __turbopack_context__ === "object" ? __turbopack_context__.m : typeof module === "object" && module';

/** Under `next dev`, lets the SDK withdraw what a hot update has deleted from a module. */
export default function loader(this: { resourcePath: string }, source: string): string {
  const file = this.resourcePath;
  const found = IMPORTS_SDK.test(source) && stripper().findDeclarations(source, file);
  return found ? followModule(source, file, found, `(${MODULE})?.hot?.dispose`) : source;
}
