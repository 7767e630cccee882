import { svelte } from "@sveltejs/vite-plugin-svelte";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";
import appduct from "appduct/vite";

/** The shop's back end, which fails every order. */
const orders = {
  name: "orders",
  configureServer(server) {
    server.middlewares.use("/api/orders", (request, response) => {
      response.writeHead(500, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: "No carrier serves that postcode" }));
    });
  },
};

export default {
  plugins: [react(), vue(), svelte({ configFile: false }), orders, appduct()],
  server: { host: "127.0.0.1" },
  logLevel: "warn",
};
