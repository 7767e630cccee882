import { sveltekit } from "@sveltejs/kit/vite";
import appduct from "appduct/vite";

export default { plugins: [sveltekit(), appduct()] };
