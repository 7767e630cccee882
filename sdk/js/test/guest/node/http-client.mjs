// It sends with node:http, reads a failure late, and dies of an error that it does not listen for.
// Ends: 1
// Logs: /ok 200
// Logs: /orders 502
// Logs: /cut failed
import { once } from "node:events";
import { get, request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

(await once(get(`${process.env.API}/ok`), "response"))[0].resume();
const [failure] = await once(request(`${process.env.API}/orders`, { method: "POST" }).end("{}"), "response");
await sleep(20);
console.log(failure.statusCode, (await failure.toArray()).join("").length);
get(`${process.env.API}/cut`);
