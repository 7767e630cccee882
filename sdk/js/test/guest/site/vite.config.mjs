import { svelte } from "@sveltejs/vite-plugin-svelte";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";
import appduct from "appduct/vite";

export default ({ mode }) => ({
  cacheDir: `node_modules/.vite/${mode}`,
  // A library that is found late makes Vite reload the page.
  optimizeDeps: { include: ["mobx", "react-dom/client", "solid-js", "solid-js/store", "vue"] },
  plugins: [react(), vue(), svelte(), mode === "joined" && appduct()],
});
