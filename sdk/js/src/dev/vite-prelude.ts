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
  on(event: "vite:ws:connect", listener: (payload: { webSocket: WebSocket }) => void): void;
  send(event: string): void;
}

export interface Settings {
  /** The project's directory. */
  root: string;
  rootInProject: string;
  observe: boolean;
  secret: string;
}

/** Vite's scripts name their source maps, so a page maps its own stacks. `script` is the URL of one of them. */
export function start(script: string, base: string, settings: Settings, hot: Hot, tools: ToolsFiles): void {
  const { root, rootInProject, observe, secret } = settings;
  // The page itself may be a backend's, on another port.
  const { origin, host } = new URL(script);
  hot.on("vite:ws:connect", ({ webSocket }) => new URL(webSocket.url).host === host || hot.send("appduct:detour"));
  const fromRoot = (text: string) => text.split(`${root}/`).join("");
  const devServer: DevServer = {
    root: base.slice(1),
    rootInProject,
    origin,
    watch: (observer) =>
      hot.on("vite:error", ({ err: { message, frame, id, loc } }) => {
        const file = loc?.file ?? id;
        const stack = file ? [fromRoot(loc ? `${file}:${loc.line}:${loc.column}` : file)] : [];
        const text = fromRoot(frame ? `${message}\n${frame}` : message);
        observer.record({ name: "error.build", level: "error", message: text, stack });
      }),
  };
  dialFromPage(`${origin}${base.replace(/\/?$/, "/")}${secret}`, observe, devServer, tools);
}
