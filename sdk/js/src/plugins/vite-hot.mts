import { followModule, IMPORTS_SDK } from "./hot-updates.js";
import { servesPages } from "./vite-dev.mjs";

/** Lets the SDK withdraw what a hot update has deleted from a module. It reads components once they are scripts. */
export function followHotUpdates() {
  const followed = new Set<string>();
  return {
    name: "appduct:hot",
    apply: servesPages,
    enforce: "post",
    async transform(code: string, id: string) {
      if (id.includes("/node_modules/")) return undefined;
      const found = IMPORTS_SDK.test(code) && (await import("../strip/index.js")).findDeclarations(code, "compiled.js");
      if (found) followed.add(id);
      // One that has lost its import too must still say that it registers nothing.
      else if (!followed.has(id)) return undefined;
      const declarations = found || { keys: [], afterImport: code.length + 1 };
      return { code: followModule(`${code}\n`, id, declarations, "import.meta.hot?.prune"), map: null };
    },
  };
}
