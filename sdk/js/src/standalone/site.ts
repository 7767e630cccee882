import { readdirSync, readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { join } from "node:path";
import { BLOCKED, SCRIPT, SDK_MODULE } from "./routes";
import { pointImports, readToolsFiles } from "./tools-module";

/** The scripts that the relay serves. It gives undefined for any other path. */
export function createSite(
  root: string,
  tell: (line: string) => void,
): (request: IncomingMessage) => string | undefined {
  const read = (name: string) => readFileSync(join(__dirname, name), "utf8");
  const script = read("standalone-script.js");
  const names = readdirSync(__dirname).filter(
    (name) => name === SDK_MODULE || /^(builtin-.*|validator)\.mjs$/.test(name),
  );
  const modules = new Map(names.map((name) => [name, read(name)]));

  return ({ url = "", headers }) => {
    const origin = `http://${headers.host}`;
    const page = headers.origin ?? origin;
    const name = url.slice(1).replace(/\?.*/, "");
    // Under this name, our frames are a library's to the logs and to a browser's own tools.
    const asLibrary = (code: string) => `${code}\n//# sourceURL=${origin}/node_modules/appduct/${name}\n`;
    if (name === SCRIPT) {
      const settings = { origin, toolsFiles: [...readToolsFiles(root, tell).keys()] };
      return asLibrary(`((APPDUCT_RELAY) => {\n${script}})(${JSON.stringify(settings)});`);
    }
    if (name === BLOCKED) {
      tell(`The Content-Security-Policy of ${page} blocks the relay. Add ws://${headers.host} to its connect-src.`);
      return "";
    }
    if (modules.has(name)) return asLibrary(modules.get(name)!);
    const tools = readToolsFiles(root, tell).get(name);
    return tools && pointImports(tools, page);
  };
}
