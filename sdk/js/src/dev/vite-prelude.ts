import type { DevServer } from "../observe/observer";
import { dialFromPage } from "./dial";
import type { ToolsFiles } from "./tools-file";

interface BuildError {
  message: string;
  frame?: string;
  id?: string;
  loc?: { file?: string; line: number; column: number };
}

/** The part of `import.meta.hot` that is used here. */
interface Hot {
  on(event: "vite:error", listener: (payload: { err: BuildError }) => void): void;
}

/** Vite's scripts name their source maps, so a page maps its own stacks. `root` is the project's directory. */
export function start(
  base: string,
  root: string,
  observe: boolean,
  hot: Hot,
  tools: ToolsFiles,
  rootInProject: string,
): void {
  const fromRoot = (text: string) => text.split(`${root}/`).join("");
  const devServer: DevServer = {
    root: base.slice(1),
    rootInProject,
    watch: (observer) =>
      hot.on("vite:error", ({ err: { message, frame, id, loc } }) => {
        const file = loc?.file ?? id;
        const stack = file ? [fromRoot(loc ? `${file}:${loc.line}:${loc.column}` : file)] : [];
        const text = fromRoot(frame ? `${message}\n${frame}` : message);
        observer.record({ name: "error.build", level: "error", message: text, stack });
      }),
  };
  dialFromPage(base, observe, devServer, tools);
}
