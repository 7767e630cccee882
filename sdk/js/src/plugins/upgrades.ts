import type { IncomingMessage, Server } from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { Relay } from "../relay/index.js";

const relays = new WeakMap<Server, Relay>();

/** Node sets `server` on each socket that it accepts. */
export function serverOf(socket: Socket): Server {
  return (socket as unknown as { server: Server }).server;
}

/**
 * The server's listeners stay as they are, and never see the relay's sockets: they would hang up on them, or take them
 * for the app's. A later relay for one server replaces the earlier.
 */
export function attachInFront(server: Server, relay: Relay): void {
  const isAttached = relays.has(server);
  relays.set(server, relay);
  if (isAttached) return;
  const emit = server.emit.bind(server) as (event: string, ...args: unknown[]) => boolean;
  server.emit = (event: string, ...args: unknown[]) =>
    (event === "upgrade" && relays.get(server)!.handleUpgrade(...(args as [IncomingMessage, Duplex, Buffer]))) ||
    emit(event, ...args);
}

/**
 * Node gives up no socket of a server that has no listener for upgrades. With one, it gives up every request that offers
 * an upgrade, as Java's and curl's do for HTTP/2. Those go back to the server, as requests that offer none.
 */
export function listenForUpgrades(server: Server): void {
  if (server.listenerCount("upgrade") > 0) return;
  server.on("upgrade", ({ method, url, httpVersion, rawHeaders }: IncomingMessage, socket: Duplex, head: Buffer) => {
    if (server.listenerCount("upgrade") > 1) return;
    const lines = rawHeaders.flatMap((name, at) =>
      at % 2 || /^upgrade$/i.test(name) ? [] : `${name}: ${rawHeaders[at + 1]}`,
    );
    const request = [`${method} ${url} HTTP/${httpVersion}`, ...lines, "", ""].join("\r\n");
    socket.unshift(Buffer.concat([Buffer.from(request, "latin1"), head]));
    server.emit("encrypted" in socket ? "secureConnection" : "connection", socket);
  });
}
