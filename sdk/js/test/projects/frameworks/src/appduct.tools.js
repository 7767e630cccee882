import { page } from "$app/state";
import { registerTool } from "appduct";

registerTool({ name: "path", description: "SECRET_FILE", handler: () => page.url.pathname });
