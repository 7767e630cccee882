import { once } from "node:events";
import { createServer, request, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { attachInFront, listenForUpgrades } from "../src/plugins/upgrades";
import { createRelay } from "../src/relay";

async function serveWithRelay(): Promise<Server> {
  const server = createServer((asked, answer) => void text(asked).then((body) => answer.end(`${asked.url} ${body}`)));
  attachInFront(server, createRelay({ log() {} }));
  listenForUpgrades(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server;
}

async function offerUpgrade(server: Server, path: string, upgrade: string, body = "") {
  const { port } = server.address() as AddressInfo;
  const headers = { connection: "Upgrade, close", upgrade };
  const asked = request({ host: "127.0.0.1", port, path, headers, method: body ? "POST" : "GET", agent: false }).end(
    body,
  );
  const [answer] = (await once(asked, "response")) as [IncomingMessage];
  return `${answer.statusCode} ${await text(answer)}`;
}

test("a server with no WebSockets still answers a request that offers HTTP/2", async () => {
  const body = "an order ".repeat(50_000);
  expect(await offerUpgrade(await serveWithRelay(), "/orders", "h2c", body)).toBe(`200 /orders ${body}`);
});

test("the app's listener gets its own sockets alone, and can be removed", async () => {
  const server = await serveWithRelay();
  const teapot = (asked: IncomingMessage) => asked.socket.end("HTTP/1.1 418 Teapot\r\n\r\n");
  server.on("upgrade", teapot);
  expect(await offerUpgrade(server, "/chat", "websocket")).toBe("418 ");
  expect(await offerUpgrade(server, "/__appduct", "websocket")).toMatch(/^400 .*Sec-WebSocket/);
  server.off("upgrade", teapot);
  expect(await offerUpgrade(server, "/chat", "websocket")).toBe("200 /chat ");
});
