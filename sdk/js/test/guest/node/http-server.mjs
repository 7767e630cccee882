// It serves bodies over one kept-alive connection, with as many listeners as Node allows, and is hung up on.
// Logs: POST /orders?n=1 201
// Logs: POST /orders?n=2 500
// Logs: GET /slow aborted
import { once } from "node:events";
import { Agent, createServer, request } from "node:http";

const server = createServer((incoming, response) => {
  console.log(incoming.method, incoming.url, Object.keys(incoming.headers), incoming.readableFlowing);
  while (response.listenerCount("close") < 10) response.on("close", () => {});
  if (incoming.url === "/slow") return void slow.destroy();
  let body = "";
  incoming.on("data", (chunk) => (body += chunk));
  incoming.on("end", () => response.writeHead(incoming.url.endsWith("1") ? 201 : 500).end(body));
}).listen(0, "127.0.0.1");
await once(server, "listening");
const options = { port: server.address().port, host: "127.0.0.1", agent: new Agent({ keepAlive: true }) };

for (const path of ["/orders?n=1", "/orders?n=2"]) {
  const [response] = await once(request({ ...options, method: "POST", path }).end("tea"), "response");
  console.log(response.statusCode, Object.keys(response.headers), (await response.toArray()).join(""));
}
const slow = request({ ...options, path: "/slow" }).end();
console.log((await once(slow, "error"))[0].code);
server.close();
