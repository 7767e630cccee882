// The app that is timed, in a page and in Node. Each tool that times something answers in milliseconds.
import { connect, observe, onError, postEvent, registerEvent, registerTool } from "appduct";

// A page cannot load it, so Vite must not see the name.
const NODE_HTTP = "node:http";
const startedAt = performance.now();
const settings = new URLSearchParams(globalThis.location?.search ?? process.argv[2]);
const offer = (name, handler) => registerTool({ name, description: `Runs ${name}.`, handler, timeoutMs: 60_000 });

async function timeEach(count, operate) {
  const start = performance.now();
  for (let n = 0; n < count; n++) {
    const pending = operate(n);
    if (pending) await pending;
  }
  // What the SDK put off until this code has returned.
  await Promise.resolve();
  return (performance.now() - start) / count;
}

// Each scene ends by revoking its sessions.
onError((error) => error.code === "session_closed" || console.error(error));
if (settings.has("observe")) observe();
registerEvent({ name: "posted", description: "One of many." });
offer("echo", (args) => args);
offer("post", ({ count, rows }) => timeEach(count, () => postEvent("posted", rows)));
offer("log", async ({ count, rows, isAlone }) => {
  // New objects each time, as an app's are.
  const copies = Array.from({ length: count }, () => structuredClone(rows));
  return timeEach(count, (n) => (console.log("Added to the cart", n, copies[n]), isAlone && Promise.resolve()));
});
offer("fetch", ({ count, url }) => timeEach(count, async () => (await fetch(url)).text()));
offer("serve", async () => {
  const { createServer } = await import(/* @vite-ignore */ NODE_HTTP);
  const server = createServer(async (_, response) => response.end(await "fine")).listen(0, "127.0.0.1");
  await new Promise((resolve) => server.on("listening", resolve));
  return server.address().port;
});
offer("cpu", () => Object.values(process.cpuUsage()).reduce((user, system) => user + system) / 1000);
offer("age", () => ({ script: performance.now() - startedAt, navigation: performance.now() }));
for (let n = 0; n < Number(settings.get("tools")); n++) offer(`spare_${n}`, () => n);
if (settings.has("link")) void connect(settings.get("link"));
