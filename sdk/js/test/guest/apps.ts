// The apps of this suite are ordinary: none imports appduct. To add one, put a file in node/ or pages/.
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout } from "node:timers/promises";
import { brotliCompressSync, gzipSync } from "node:zlib";
import { expect } from "vitest";
import type { CleanUp } from "../support/child";
import type { Daemon } from "../support/daemon";

export interface App {
  file: string;
  /** From its line `// Ends: SIGINT`: the exit status or the signal of a program, where that is not 0. */
  ends: string;
  /** From its lines `// Logs: text`: what appduct must record of it, which shows that the hooks were in place. */
  logs: string[];
}

export function appsIn(directory: "node" | "pages"): App[] {
  return readdirSync(`test/guest/${directory}`).map((file) => {
    const source = readFileSync(`test/guest/${directory}/${file}`, "utf8");
    const notes = (name: string) => Array.from(source.matchAll(RegExp(`// ${name}: (.+)`, "g")), ([, text]) => text!);
    return { file, ends: notes("Ends")[0] ?? "0", logs: notes("Logs") };
  });
}

export async function expectLogs(daemon: Daemon, selector: string, { logs }: App): Promise<void> {
  expect(logs, "the app's `// Logs:` lines").not.toEqual([]);
  const recorded = async () => {
    const page = await daemon.request("logs.since", { selector });
    return page.logs.map(({ message, request }: any) => `${message} ${request?.body ?? ""}`).join("\n");
  };
  for (const text of logs) await expect.poll(recorded, { timeout: 20_000 }).toContain(text);
}

const FAILURE = "upstream is down. ".repeat(120);
const ENCODERS: Record<string, (text: string) => Buffer> = { gzip: gzipSync, br: brotliCompressSync };

/** The server that apps call. `take` gives the requests that it has had since the last look. */
export async function startApi(cleanUp: CleanUp) {
  const requests: object[] = [];
  const streams = new Set<Promise<unknown>>();
  const server = createServer((request, response) => {
    const { method, url = "", headers } = request;
    // The two dev servers have different ports.
    requests.push({ method, url, headers: { ...headers, origin: undefined, referer: undefined } });
    response.setHeader("Access-Control-Allow-Origin", "*").setHeader("Content-Type", "text/plain");
    const encoding = url.slice(1);
    if (url === "/ok") response.end("fine");
    else if (url === "/echo") request.pipe(response);
    else if (url === "/large") response.end(JSON.stringify("é".repeat(2_000_000)));
    else if (url === "/stream") streams.add((response.write("more"), once(response, "close")));
    else if (url === "/streams") {
      // Sooner than a copy of a stream would be given up.
      void Promise.race([Promise.all(streams).then(() => "closed"), setTimeout(400, "open")]).then((state) =>
        response.end(state),
      );
    } else if (url === "/cut") request.socket.destroy();
    else if (url === "/endless") response.writeHead(503).write("busy");
    else if (!ENCODERS[encoding]) response.writeHead(502).end(FAILURE);
    else response.writeHead(502, { "Content-Encoding": encoding }).end(ENCODERS[encoding](`${encoding} ${FAILURE}`));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanUp(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, take: () => requests.splice(0) };
}
