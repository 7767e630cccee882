// It serves, calls another service, and shuts down gracefully.
// Ends: 3
// Logs: GET /orders
// Logs: upstream is down
import { once } from "node:events";
import { createServer } from "node:http";

const server = createServer(async (request, response) => {
  console.info(request.method, request.url);
  const upstream = await fetch(`${process.env.API}/orders`, { method: "POST", body: "{}" });
  response.writeHead(upstream.status, { Connection: "close" }).end(await upstream.text());
}).listen(0, "127.0.0.1");
await once(server, "listening");
process.on("SIGTERM", () => server.close(() => (process.exitCode = 3)));

const response = await fetch(`http://127.0.0.1:${server.address().port}/orders`);
console.log(response.status, (await response.text()).length);
process.kill(process.pid);
