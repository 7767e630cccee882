import { svelte } from "@sveltejs/vite-plugin-svelte";
import react from "@vitejs/plugin-react";
import vue from "@vitejs/plugin-vue";
import appduct from "appduct/vite";

export default ({ mode }) => ({
  plugins: [react(), vue(), svelte({ configFile: false }), mode === "with-appduct" && appduct()],
  build: { rolldownOptions: { input: ["react/index.html", "vue/index.html", "svelte/index.html"] } },
});
