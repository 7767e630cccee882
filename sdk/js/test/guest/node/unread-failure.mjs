// A failure's body is left unread until after its signal has fired.
// Logs: upstream is down
import { setTimeout as sleep } from "node:timers/promises";

for (const reason of [new DOMException("late", "TimeoutError"), undefined]) {
  const controller = new AbortController();
  const response = await fetch(`${process.env.API}/orders`, { signal: controller.signal });
  await sleep(50);
  controller.abort(reason);
  await sleep(20);
  console.log(response.status, response.bodyUsed, await response.text().catch((error) => error.name));
}
