import { createHash, X509Certificate } from "node:crypto";
import type { ClientRequestArgs } from "node:http";
import type { Socket } from "node:net";
import { setImmediate, setTimeout } from "node:timers";
import { connect, type TLSSocket } from "node:tls";
import WebSocket, { type ClientOptions } from "ws";
import { MAX_FRAME_BYTES } from "../core/frames";
import type { Endpoint, SocketEvents, Transport } from "../core/host";
import { wrapSocket } from "./web-socket";

const CLOSE_TIMEOUT_MS = 3000;
/** How long a daemon may take no bytes, before a program that has finished stops waiting to give it the rest. */
const STALL_MS = 1000;
/** An outbox that waits for the socket looks again within this time. */
const NEXT_WRITE_MS = 20;
/** Our write, and the standard streams, which Node lists even when they are idle. */
const NOT_THE_PROGRAMS_WORK = /WriteWrap$|^(Pipe|TTY)Wrap$/;

type PinRefused = SocketEvents["pinRefused"];

let latestSocket: Socket | undefined;

/** Over TLS a second write waits for the next turn of the loop, which a process that is exiting never takes. */
export function inOneWrite(write: () => void): void {
  const socket = latestSocket;
  socket?.cork();
  write();
  socket?.uncork();
}

function pinOf(socket: TLSSocket): string {
  const key = new X509Certificate(socket.getPeerCertificate().raw).publicKey.export({ type: "spki", format: "der" });
  return `sha256/${createHash("sha256").update(key).digest("base64")}`;
}

/** The pin stands in for a certificate authority. With no authority, Node never calls `checkServerIdentity`. */
function connectPinned({ host, port }: ClientRequestArgs, pins: readonly string[], pinRefused: PinRefused): TLSSocket {
  const socket = connect({ host: String(host), port: Number(port), rejectUnauthorized: false });
  socket.once("secureConnect", () => {
    try {
      const pin = pinOf(socket);
      if (pins.includes(pin)) return;
      socket.destroy();
      pinRefused(pin);
    } catch (thrown) {
      socket.destroy(thrown as Error);
    }
  });
  return socket;
}

export function openWebSocket({ url, pins }: Endpoint, pinRefused: PinRefused, more?: ClientOptions): WebSocket {
  const options: ClientOptions & { closeTimeout: number } = {
    perMessageDeflate: false,
    maxPayload: MAX_FRAME_BYTES,
    closeTimeout: CLOSE_TIMEOUT_MS,
    ...more,
  };
  if (pins.length > 0) {
    const pinned = (request: ClientRequestArgs) => connectPinned(request, pins, pinRefused);
    options.createConnection = pinned as unknown as ClientOptions["createConnection"];
  }
  return new WebSocket(url, options);
}

/** Lets a program that has finished deliver its backlog, for as long as the daemon is taking it. */
function holdWhileDraining(socket: Socket): void {
  socket.on("drain", () => setTimeout(() => undefined, NEXT_WRITE_MS));
  // A write that is under way keeps the process alive, even on a socket that does not.
  socket.setTimeout(STALL_MS).on("timeout", () => {
    if (socket.writableLength === 0) return;
    if (process.getActiveResourcesInfo().every((kind) => NOT_THE_PROGRAMS_WORK.test(kind))) socket.destroy();
    else socket.setTimeout(STALL_MS);
  });
}

export const nodeTransport: Transport = {
  canPin: true,
  // Node reads its sockets before each round of immediates.
  afterArrivals: (run) => void setImmediate(run),
  open(endpoint, events) {
    const socket = openWebSocket(endpoint, (pin) => events.pinRefused(pin), {
      finishRequest: (request) => request.on("socket", (dialled) => dialled.unref()).end(),
    });
    let problem = "";
    socket.on("upgrade", (response) => {
      latestSocket = response.socket;
      socket.once("open", () => holdWhileDraining(response.socket));
    });
    socket.on("open", () => events.opened());
    socket.on("message", (data: Buffer, isBinary) => isBinary || events.received(data.toString()));
    socket.on("pong", () => events.ponged());
    socket.on("error", (error) => (problem = error.message));
    socket.on("close", (code, reason) => events.closed(code, reason.toString() || problem));
    return {
      ...wrapSocket(socket),
      ping: () => socket.ping(),
      close(code, reason) {
        socket.close(code, reason);
        // ws has no option for this, and its wait for the daemon's own close would hold up an exit.
        (socket as { _closeTimer?: NodeJS.Timeout | null })._closeTimer?.unref();
      },
    };
  },
};
