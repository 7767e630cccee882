import { svelte } from "@sveltejs/vite-plugin-svelte";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";
import appduct from "appduct/vite";

/** `/api/STATUS/MS` answers with that status after that long. `/api/late` sends its body well after its headers. */
function serveApi({ middlewares }) {
  middlewares.use("/api", (request, response) => {
    const [, status, ms = 0] = request.url.split(/[/?]/);
    if (status === "late") {
      response.flushHeaders();
      setTimeout(() => response.end("late body"), 300);
    } else setTimeout(() => response.writeHead(Number(status)).end('{"said":"the bank"}'), Number(ms));
  });
}

export default {
  // A library that is found late makes Vite reload the page.
  optimizeDeps: { include: ["react-dom/client", "vue"] },
  server: { watch: null },
  plugins: [react(), vue(), svelte(), appduct(), { name: "api", configureServer: serveApi }],
};
