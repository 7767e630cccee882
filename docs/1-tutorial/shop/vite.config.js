import { json } from "node:stream/consumers";
import { defineConfig } from "vite";

// Serves server.js, as a framework such as SvelteKit serves an endpoint.
const api = {
  name: "api",
  configureServer(vite) {
    vite.middlewares.use("/api/order", async (request, response) => {
      try {
        const { placeOrder } = await vite.ssrLoadModule("/server.js");
        response.end(JSON.stringify(placeOrder(await json(request))));
      } catch (error) {
        vite.ssrFixStacktrace(error);
        console.error(error);
        response.writeHead(500).end();
      }
    });
  },
};

export default defineConfig({
  plugins: [api],
  server: { port: 5173, strictPort: true },
});
