// The process behind `appduct relay`. Its argument is a `Settings`, and each line that it prints is a `Report`.
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../core/errors";
import { isTurnedOff } from "../node/state-dir";
import { createRelay } from "../relay/index.js";
import { tellOnce } from "../relay/telling";
import { refusalOf } from "./admission";
import { FOR_OTHER_ORIGINS } from "./routes";
import { createSite } from "./site";

interface Settings {
  host: string;
  port: number;
  allowedHosts: string[];
}

type Report = { port: number } | { listenError: string } | { line: string };

const { host, port, allowedHosts } = JSON.parse(process.argv[2]!) as Settings;
const report = (what: Report) => console.log(JSON.stringify(what));
const log = (line: string) => report({ line });
const tell = tellOnce(log);
const allowsHost = (name: string) => allowedHosts.includes(name);
const site = createSite(process.cwd(), tell);
const relay = createRelay({ allowsHost, secret: FOR_OTHER_ORIGINS, log });

function isAdmitted(request: IncomingMessage): boolean {
  const refusal = refusalOf(request, allowsHost);
  if (refusal) tell(refusal);
  return !refusal;
}

function answer(request: IncomingMessage, response: ServerResponse): void {
  const { origin, "sec-fetch-dest": use } = request.headers;
  if (!isAdmitted(request)) return void response.writeHead(403).end();
  // Such a tag does not say whose page it is on. It would also hide the page's failed fetches from its own handlers.
  if (origin === undefined && use === "script") {
    tell("A script tag with no `crossorigin` was refused. Copy the whole tag.");
    return void response.writeHead(403).end();
  }
  const script = isTurnedOff() ? "" : site(request);
  if (script === undefined) return void response.writeHead(404).end();
  response.writeHead(200, {
    "Content-Type": "text/javascript; charset=utf-8",
    "Cache-Control": "no-store",
    // A browser sends no Sec-Fetch-Dest to a LAN address, and then refuses such a tag itself.
    "Cross-Origin-Resource-Policy": "same-origin",
    ...(origin && { "Access-Control-Allow-Origin": origin }),
  });
  response.end(script);
}

const server = createServer((request, response) => {
  try {
    answer(request, response);
  } catch (thrown) {
    tell(messageOf(thrown));
    response.writeHead(500).end();
  }
});
server.on("upgrade", (request, socket, head) => {
  if (!isAdmitted(request) || !relay.handleUpgrade(request, socket, head)) socket.destroy();
});
server.on("error", ({ code, message }: NodeJS.ErrnoException) => report({ listenError: code ?? message }));
server.listen(port, host, () => report({ port: (server.address() as AddressInfo).port }));

// The command holds the other end, so this ends with it, however that ends.
process.stdin.on("close", () => process.exit()).resume();
