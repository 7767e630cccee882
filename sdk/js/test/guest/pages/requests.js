// Logs: upstream is down
// Logs: busy
// Logs: TypeError: Failed to fetch
const { API } = globalThis;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const controller = new AbortController();
const unread = await fetch(`${API}/orders`, { signal: controller.signal });
await sleep(50);
controller.abort();
console.log(unread.bodyUsed, await unread.text().catch((error) => error.name));

const reader = (await fetch(`${API}/endless`)).body.getReader({ mode: "byob" });
console.log((await reader.read(new Uint8Array(16))).value.length);
await reader.cancel();

const xhr = new XMLHttpRequest();
xhr.open("POST", `${API}/orders`);
xhr.send("{}");
await new Promise((resolve) => (xhr.onloadend = resolve));
console.log(xhr.status, xhr.responseText.length);

addEventListener("unhandledrejection", () => setTimeout(() => console.log("done"), 50));
fetch("http://127.0.0.1:1/");
