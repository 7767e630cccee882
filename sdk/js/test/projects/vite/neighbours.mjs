// Usage: node neighbours.mjs PORT VITE_ORIGIN. A backend with a page of its own at /backend, and else a proxy to Vite that
// changes the Host, as `changeOrigin` does. It passes WebSockets on unless NO_SOCKETS is set.
import { createServer, request } from "node:http";
import { connect } from "node:net";

const [port, origin] = process.argv.slice(2);
const vite = new URL(origin);
const PAGE = `<!doctype html><div id="root"></div>
<script type="module">
  import { injectIntoGlobalHook } from "${origin}/@react-refresh";
  injectIntoGlobalHook(window);
  Object.assign(window, { $RefreshReg$() {}, $RefreshSig$: () => (type) => type });
</script>
<script type="module" src="${origin}/@vite/client"></script>
<script type="module" src="${origin}/main.jsx"></script>`;

const server = createServer((asked, answer) => {
  if (asked.url === "/backend") return answer.setHeader("content-type", "text/html").end(PAGE);
  const options = { method: asked.method, headers: { ...asked.headers, host: vite.host } };
  asked.pipe(request(origin + asked.url, options, (got) => got.pipe(answer.writeHead(got.statusCode, got.headers))));
});
server.on("upgrade", ({ url, headers }, socket) => {
  if (process.env.NO_SOCKETS) return socket.destroy();
  const lines = Object.entries({ ...headers, host: vite.host }).map(([name, value]) => `${name}: ${value}\r\n`);
  const onward = connect(vite.port, vite.hostname);
  onward.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
  for (const side of [socket, onward]) side.on("error", () => undefined);
  socket.pipe(onward).pipe(socket);
});
server.listen(Number(port), "localhost", () => console.log(`http://localhost:${port}`));
