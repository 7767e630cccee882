// In Node, `response.clone()` changes the app's response: an abort then ends the process, or gives `text()` another
// error. So the start of a failure's body is overheard on its way from the socket, and the response is left alone.
import { subscribe } from "node:diagnostics_channel";
import { brotliDecompressSync, constants, unzipSync } from "node:zlib";
import type { Clock } from "../core/host";
import type { LoggedRequest } from "../core/logs";
import { intercept, safely } from "./hooks";
import type { BodyReader } from "./observer";
import { BODY_BYTES, BODY_WAIT_MS } from "./requests";

const maxOutputLength = 4 * 1024 * 1024;

/** What undici, which is Node's fetch, publishes of a request. */
interface Message {
  request: { origin: string; path: string };
  response: { statusCode: number };
  chunk: Uint8Array;
}

/** The bytes may stop in the middle of a compressed stream. */
function decode(bytes: Buffer, encoding: string): string {
  if (/gzip|deflate/i.test(encoding)) {
    return unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH }).toString();
  }
  if (encoding === "br") {
    return brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH }).toString();
  }
  return /^(identity)?$/.test(encoding) ? bytes.toString() : "";
}

class BodyStart {
  bytes = Buffer.alloc(0);
  end!: () => void;
  readonly ended = new Promise<void>((resolve) => (this.end = resolve));

  add(chunk: Uint8Array): void {
    if (this.bytes.length === BODY_BYTES) return;
    this.bytes = Buffer.concat([this.bytes, chunk.subarray(0, BODY_BYTES - this.bytes.length)]);
    if (this.bytes.length === BODY_BYTES) this.end();
  }

  async writeTo(request: LoggedRequest, encoding: string): Promise<void> {
    await this.ended;
    request.body = decode(this.bytes, encoding);
  }
}

export function overhearBodies(clock: Clock): BodyReader {
  const byRequest = new WeakMap<object, BodyStart>();
  /** Those whose headers have come, and whose fetch is about to resolve. */
  const byUrl = new Map<string, BodyStart>();
  const listen = (name: string, hear: (message: Message) => void) =>
    subscribe(`undici:request:${name}`, (message) => safely(() => hear(message as Message)));
  // Before Node 24, undici publishes no chunks.
  const publishesChunks = parseInt(process.versions.undici ?? "") >= 7;

  listen("headers", ({ request, response }) => {
    if (response.statusCode < 400) return;
    const [url, body] = [request.origin + request.path, new BodyStart()];
    byRequest.set(request, body);
    byUrl.set(url, body);
    clock.after(BODY_WAIT_MS, () => {
      if (byUrl.get(url) === body) byUrl.delete(url);
      body.end();
    });
    if (publishesChunks) return;
    intercept<[Uint8Array]>(request, "onData", (original, self, args) => {
      safely(() => body.add(args[0]));
      return Reflect.apply(original, self, args);
    });
  });
  if (publishesChunks) listen("bodyChunkReceived", ({ request, chunk }) => byRequest.get(request)?.add(chunk));
  for (const name of ["trailers", "error"]) listen(name, ({ request }) => byRequest.get(request)?.end());

  return ({ url, headers }) => {
    const body = byUrl.get(url);
    byUrl.delete(url);
    return body && ((request) => body.writeTo(request, headers.get("content-encoding") ?? ""));
  };
}
