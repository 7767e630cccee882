import { sveltekit } from "@sveltejs/kit/vite";
import appduct from "appduct/vite";

const proxy = process.env.EXPRESS && { "/express": process.env.EXPRESS };

export default { plugins: [sveltekit(), appduct()], server: { proxy } };
