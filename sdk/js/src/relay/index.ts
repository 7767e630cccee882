import type { EventEmitter } from "node:events";
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import { MAX_FRAME_BYTES } from "../core/frames";
import { Locator } from "../node/locator";
import { identify } from "./peers";
import { projectOf } from "./project";
import { MAX_SESSIONS_PER_PEER } from "./quota";
import { RELAY_PATH } from "./route";
import { Switchboard } from "./switchboard";
import { tellOnce } from "./telling";

// A reload opens its socket before the last one has closed.
const MAX_SOCKETS_PER_PEER = 2 * MAX_SESSIONS_PER_PEER;
const MAX_SOCKETS_OF_OTHER_MACHINES = 256;

export interface RelayOptions {
  /** The app's directory. Default: the current one. */
  root?: string;
  /** Whether the server answers to a host name. IP addresses and localhost always pass. Default: no other does. */
  allowsHost?: (name: string) => boolean;
  /** @internal A page of another origin may connect at `<secret>/__appduct`. Only the server's own scripts hold it. */
  secret?: string;
  /** Takes each line for the terminal. Default: `console.warn`. */
  log?: (line: string) => void;
}

export interface Relay {
  /** Answers the server's WebSocket requests for `/__appduct`. A second call for one server does nothing. */
  attach(server: Pick<EventEmitter, "on" | "off" | "listenerCount">): void;
  /** For a server that routes its own upgrades. False when the request is not the relay's, and was left alone. */
  handleUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): boolean;
  /** Drops every app, and leaves the servers. The apps keep trying, for the next relay. */
  close(): void;
}

/** Carries the WebSockets that apps open to their dev server on to the daemon. It does nothing until the first one. */
export function createRelay(options: RelayOptions = {}): Relay {
  const { root = ".", allowsHost = () => false, secret, log = console.warn } = options;
  const project = projectOf(root);
  const sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_FRAME_BYTES, autoPong: false });
  /** Where each socket is from. Undefined is this machine. */
  const addresses = new Map<Duplex, string | undefined>();
  const servers = new Set<Parameters<Relay["attach"]>[0]>();
  const tell = tellOnce(log);
  const switchboard = new Switchboard(project, new Locator(project.directory), tell);

  function hasRoomFor(address: string | undefined): boolean {
    const others = [...addresses.values()].filter((other) => other !== undefined);
    if (address === undefined) return addresses.size - others.length < MAX_SOCKETS_PER_PEER;
    const own = others.filter((other) => other === address);
    return others.length < MAX_SOCKETS_OF_OTHER_MACHINES && own.length < MAX_SOCKETS_PER_PEER;
  }

  function handleUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): boolean {
    if (!request.url?.endsWith(`/${RELAY_PATH}`)) return false;
    const admission = identify(request, allowsHost, !!secret && request.url.endsWith(`/${secret}/${RELAY_PATH}`));
    if (admission.refusal !== undefined) {
      tell(`A connection was refused, since ${admission.refusal}.`);
      refuse(socket, "403 Forbidden");
      return true;
    }
    // One machine can make up any number of host names.
    const address = admission.peer?.split("@")[0];
    if (!hasRoomFor(address)) {
      refuse(socket, "503 Service Unavailable");
    } else {
      sockets.handleUpgrade(request, socket, head, (app) => {
        addresses.set(socket, address);
        app.on("error", () => undefined);
        // A socket that claims and hangs up keeps its place while the daemon is asked, so such requests are bounded too.
        void switchboard.answer(app, admission.peer).then(() => addresses.delete(socket));
      });
    }
    return true;
  }

  function onUpgrade(this: EventEmitter, request: IncomingMessage, socket: Duplex, head: Buffer): void {
    // With any listener, Node leaves every upgrade to the listeners.
    if (!handleUpgrade(request, socket, head) && this.listenerCount("upgrade") === 1) refuse(socket, "404 Not Found");
  }

  return {
    handleUpgrade,
    attach(server) {
      if (!servers.has(server)) server.on("upgrade", onUpgrade);
      servers.add(server);
    },
    close() {
      for (const server of servers) server.off("upgrade", onUpgrade);
      sockets.close();
      for (const app of sockets.clients) app.terminate();
    },
  };
}

function refuse(socket: Duplex, status: string): void {
  socket.on("error", () => undefined);
  socket.end(`HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`, () => socket.destroy());
}
