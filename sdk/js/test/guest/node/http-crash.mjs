// A handler's exception ends the server.
// Ends: 1
// Logs: no such order
// Logs: the server crashed
import { createServer, get } from "node:http";

const server = createServer(() => {
  throw new RangeError("no such order");
}).listen(0, "127.0.0.1", () => get(`http://127.0.0.1:${server.address().port}/orders/7`));
