import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { basename, dirname, join, relative } from "node:path";
import { observeVite } from "../dev-server/index.js";
import type { Settings } from "../dev/vite-prelude.js";
import { isTurnedOff } from "../node/state-dir.js";
import { createRelay, type Relay } from "../relay/index.js";
import { withSlashes } from "./paths.js";
import { existing, toolsFileCandidates } from "./tools-file.js";
import { cannotConnect } from "./unserved.js";
import { attachInFront, listenForUpgrades, serverOf } from "./upgrades.js";

// Every page loads this first, those of frameworks that have no index.html too.
const VITE_CLIENT = /\/vite\/dist\/client\/client\.mjs(\?|$)/;
const PRELUDE = "\0appduct-prelude";
const PRELUDE_ID = "virtual:appduct-prelude";
// The prelude cannot have an `import.meta.hot` of its own, which would import the client that imports it.
const RUN_PRELUDE = `import startAppduct from "${PRELUDE_ID}";\nstartAppduct(createHotContext("/${PRELUDE_ID}"));\n`;
// Otherwise an edit of any module that the tools import would reload the page.
const TAKE_HOT_UPDATES = "import.meta.hot?.accept();\n";
// It lasts through a restart of the server, as the pages may.
const SECRET = randomUUID();
const PROXY_DROPS_SOCKETS =
  "[appduct] A page cannot connect, since the proxy in front of Vite does not pass WebSockets on. In most, set `ws: true`.";

/** The parts of Vite's own types that are used here. The package does not depend on Vite. */
interface DevServer {
  httpServer: Server | null;
  middlewares: { use(handle: (request: IncomingMessage, response: ServerResponse, next: () => void) => void): unknown };
  watcher: {
    add(paths: string[]): unknown;
    on(event: "all", listener: (event: string, file: string) => void): unknown;
  };
  moduleGraph: { getModuleById(id: string): object | undefined; invalidateModule(module: object): void };
  ws: { send(payload: { type: "full-reload" }): void; on(event: string, listener: () => void): void };
  ssrRewriteStacktrace(stack: string): string;
  config: {
    root: string;
    server: { allowedHosts?: true | string[]; https?: unknown; hmr?: unknown; ws?: unknown };
    logger: { warn(line: string): void; warnOnce(line: string): void };
  };
}

export interface UserConfig {
  experimental?: { bundledDev?: boolean };
}

const isDevServer = (command: string) => command === "serve" && !process.env.VITEST && !isTurnedOff();

export const servesPages = ({ experimental }: UserConfig, { command }: { command: string }): boolean =>
  isDevServer(command) && !experimental?.bundledDev;

/** In this mode Vite serves its client past every plugin. */
export const tellOfBundledDev = {
  name: "appduct:bundled-dev",
  apply: (_: unknown, { command }: { command: string }) => isDevServer(command),
  configureServer({ config }: { config: DevServer["config"] & UserConfig }) {
    if (config.experimental?.bundledDev) config.logger.warn(cannotConnect("Vite's experimental.bundledDev is on"));
  },
};

export function connectPages(observe: boolean) {
  // A restart makes the new server before it closes the old, perhaps with this same plugin.
  const relays: Relay[] = [];
  let project = "";
  let rootInProject = "";
  let toolsFiles: string[] = [];
  return {
    name: "appduct",
    apply: servesPages,
    // Found late, they would make Vite reload the page.
    config: () => ({ optimizeDeps: { include: ["appduct", "appduct/vite/prelude"] } }),
    configureServer(server: DevServer) {
      const { root } = server.config;
      // Nuxt gives Vite the project's app/ for its root.
      project = [root, dirname(root)].find((directory) => existsSync(join(directory, "package.json"))) ?? root;
      rootInProject = project === root ? "" : `${basename(root)}/`;
      toolsFiles = toolsFileCandidates(root, project).map(withSlashes);
      reloadOnChange(server, toolsFiles);
      relays.push(startRelay(server));
      tellOfProxy(server);
      if (observe) server.middlewares.use(observeVite(project, (stack) => server.ssrRewriteStacktrace(stack)));
    },
    closeBundle(this: { environment?: { name: string } }) {
      if ((this.environment?.name ?? "client") === "client") relays.shift()?.close();
    },
    resolveId: (id: string) => (id === PRELUDE_ID ? PRELUDE : undefined),
    load(id: string) {
      if (id !== PRELUDE) return undefined;
      const quote = JSON.stringify;
      const tools = existing(toolsFiles).map(
        (file) => `${quote(withSlashes(relative(project, file)))}: () => import(${quote(file)})`,
      );
      const settings: Settings = { root: withSlashes(project), rootInProject, observe, secret: SECRET };
      const args = `import.meta.url, import.meta.env.BASE_URL, ${quote(settings)}, hot, { ${tools.join()} }`;
      return `import { start } from "appduct/vite/prelude";\nexport default (hot) => start(${args});\n`;
    },
    transform(code: string, id: string) {
      const added = VITE_CLIENT.test(id) ? RUN_PRELUDE : toolsFiles.includes(id) && TAKE_HOT_UPDATES;
      return added ? { code: `${code}\n${added}`, map: null } : undefined;
    },
  };
}

function startRelay({ httpServer, middlewares, config }: DevServer): Relay {
  const relay = createRelay({
    root: config.root,
    allowsHost: (name) => allowsHost(config.server, name),
    secret: SECRET,
    log: (line) => config.logger.warn(line),
  });
  const attach = (server: Server) => {
    attachInFront(server, relay);
    listenForUpgrades(server);
  };
  if (httpServer) attach(httpServer);
  else {
    middlewares.use((request, _, next) => {
      // A request that the app makes to itself may have come through no server.
      if (request.socket && serverOf(request.socket)) attach(serverOf(request.socket));
      next();
    });
  }
  return relay;
}

/** Vite's own socket goes around a proxy that refuses it. Unless the config has moved that socket, nothing else does so. */
function tellOfProxy({ httpServer, ws, config }: DevServer): void {
  const isMoved = [config.server.hmr, config.server.ws].some((given) => {
    const { host, port, clientPort, server } = Object(given) as Record<string, unknown>;
    return host ?? port ?? clientPort ?? server;
  });
  if (httpServer && !isMoved) ws.on("appduct:detour", () => config.logger.warnOnce(PROXY_DROPS_SOCKETS));
}

/** A hot update would leave a tool that was deleted from the file. */
function reloadOnChange({ watcher, moduleGraph, ws, config }: DevServer, files: string[]): void {
  watcher.add(files.filter((file) => !file.startsWith(`${config.root}/`)));
  watcher.on("all", (_, file) => {
    if (!files.includes(withSlashes(file))) return;
    const prelude = moduleGraph.getModuleById(PRELUDE);
    if (!prelude) return;
    moduleGraph.invalidateModule(prelude);
    ws.send({ type: "full-reload" });
  });
}

/** Vite's own rule. Over https it checks no Host, since a certificate stops DNS rebinding. */
function allowsHost({ allowedHosts = [], https }: DevServer["config"]["server"], name: string): boolean {
  if (allowedHosts === true || https) return true;
  return allowedHosts.some((allowed) => (allowed.startsWith(".") ? `.${name}`.endsWith(allowed) : allowed === name));
}
