// The session `<app>-server`, which has what a dev server's own process logs, throws and serves.
import { AsyncResource } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import type { IncomingMessage, ServerResponse } from "node:http";
import { sep } from "node:path";
import type { Client } from "../core/client";
import type { LogEntry } from "../core/logs";
import { SuppliedSource } from "../core/source";
import { createClient } from "../hosts/node-client";
import { localCredentials } from "../hosts/node-local";
import { Locator } from "../node/locator";
import { safely } from "../observe/hooks";
import { nodePlatform } from "../observe/node";
import { Observer, type DevServer } from "../observe/observer";
import { processLogs } from "../observe/server/process-logs";
import { projectOf } from "../relay/project";
import { isAsset } from "./assets";
import { nextServer } from "./next";
import { viteServer, type RewriteStack } from "./vite";

/** A dev server may print what a page logged, which that page's session has. It also prints blank lines. */
const NOISE = /^\s*$|^\s*\[browser\]|\[vite\] \(client\) \[(console\.\w+|Unhandled \w+)\]/;

const isNoise = ({ name, message }: LogEntry) => name !== "log" && NOISE.test(message);

type Middleware = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

let connectOnce: (() => void) | undefined;
let rewriteStack: RewriteStack;

function connect(client: Client, root: string): void {
  const { directory, name } = projectOf(root);
  const locator = new Locator(directory);
  const app = { project: directory, name: "dev-server", pid: process.pid, passive: true };
  const options = { patient: true, defaultModel: `${name}-server` };
  void client.begin(new SuppliedSource(() => localCredentials(client, locator, app), options));
}

/** The session outlives a restart of the dev server within its process. */
function observe(root: string, devServer: DevServer): () => void {
  if (connectOnce) return connectOnce;
  const client = createClient(true);
  // Where there is no daemon, the relay says so.
  client.errors.add(() => undefined);
  // Next fails a prerender that reads the clock or takes a random number, and writing a log does both.
  const scope = new AsyncResource("appduct");
  const outside = (action: () => void) => scope.runInAsyncScope(action);
  const shared = processLogs();
  shared.addDevServer({ client, isNoise, outside });
  new Observer(client, nodePlatform()).start();
  shared.observer!.useDevServer({ root: root + sep, ...devServer });
  shared.requests!.isAsset = isAsset;

  let hasConnected = false;
  connectOnce = () => {
    if (!hasConnected) outside(() => safely(() => connect(client, root)));
    hasConnected = true;
  };
  // Many tools load a config, and workers do. Only the process that is asked for something is the dev server.
  subscribe("http.server.request.start", connectOnce);
  return connectOnce;
}

export function observeNext(root: string): void {
  observe(root, nextServer);
}

export function observeVite(root: string, rewrite: RewriteStack): Middleware {
  rewriteStack = rewrite;
  const connect = observe(
    root,
    viteServer((stack) => rewriteStack(stack)),
  );
  return (request, response, next) => {
    connect();
    processLogs().requests!.serveHttp2({ request, response }, next);
  };
}
