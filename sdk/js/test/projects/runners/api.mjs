// A second app, with a server. One of its tools has the name of one in schemas.mjs.
import { connect, observe, registerTool } from "appduct";
import { createServer } from "node:http";
import { z } from "zod";

observe();
const inputSchema = z.object({ id: z.int() });
registerTool({
  name: "add-item",
  description: "Adds.",
  inputSchema,
  outputSchema: z.object({ rows: z.int() }),
  handler() {},
});
createServer(({ url }, response) => {
  if (url === "/chatter") for (let line = 0; line < 150; line++) console.log(`line ${line}`);
  else console.error(new Error(`no ${url}`));
  response.writeHead(500).end();
}).listen(Number(process.env.PORT), "127.0.0.1", () => connect({ alias: "api" }));
