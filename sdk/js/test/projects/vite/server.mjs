// Vite as middleware, the way frameworks that render on the server run it.
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createVite } from "vite";
import { WebSocketServer } from "ws";

const server = createServer((request, response) => vite.middlewares(request, response));
// It hangs up on every socket of another path, so Vite's own goes to another port.
new WebSocketServer({ server, path: "/chat" }).on("connection", (socket) => socket.send("hello"));
const other = createServer();
await once(other.listen(0, "localhost"), "listening");
const hmr = { server: other, clientPort: other.address().port };
const vite = await createVite({ server: { middlewareMode: true, hmr } });
server.listen(Number(process.argv[2]), "localhost", () => console.log(`http://localhost:${process.argv[2]}`));
