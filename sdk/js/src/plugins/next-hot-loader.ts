import { followModule, IMPORTS_SDK } from "./hot-updates";
import { stripper } from "./stripper";

/** Under `next dev`, lets the SDK withdraw what a hot update has deleted from a module. */
export default function loader(this: { resourcePath: string }, source: string): string {
  const file = this.resourcePath;
  const found = IMPORTS_SDK.test(source) && stripper().findDeclarations(source, file);
  return found ? followModule(source, file, found, 'typeof module === "object" && module.hot?.dispose') : source;
}
