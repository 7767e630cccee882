// Each tool does one thing that appduct must see. The types make the served lines differ from these.
import { postEvent, registerEvent, registerTool } from "appduct";
import { reactive, watchEffect } from "vue";

interface Order {
  id: number;
}

const launch = Math.random();
const offer = (name: string, handler: (args: any) => unknown, inputSchema?: Record<string, unknown>) =>
  registerTool({ name, description: "A probe.", handler, inputSchema });
const aMoment = () => new Promise((resolve) => setTimeout(resolve, 50));

function priceOf(order: Order): never {
  throw new RangeError(`no price for ${order.id}`);
}

registerEvent({ name: "paid", description: "An order was paid for." });
document.forms[0].onsubmit = (event) => (event.preventDefault(), document.body.append(" sent"));

offer("launch", () => launch);
offer("pay", (order: Order) => postEvent("paid", order), { properties: { id: { type: "integer" } } });
offer("throw", () => void priceOf({ id: 1 }));
offer("uncaught", () => (setTimeout(() => void priceOf({ id: 2 })), aMoment()));
offer("reject", () => void Promise.resolve().then(() => void priceOf({ id: 3 })));
offer("warn", function warnOfStock() {
  console.warn("low on %s", "tea", { left: 2 });
});
offer("log_error", () => {
  try {
    priceOf({ id: 4 });
  } catch (cause) {
    console.log("failed", new Error("no total", { cause }));
  }
});
offer("effect", async () => {
  const items = reactive([] as string[]);
  let runs = 0;
  watchEffect(() => console.log("items", items, ++runs));
  await aMoment();
  items.push("tea");
  await aMoment();
  return runs;
});
offer("inline", () => {
  document.head.append(Object.assign(document.createElement("script"), { text: "0" }));
  return aMoment();
});
offer("fetch", async ({ url }) => {
  const response = await fetch(url, { method: "POST", headers: { "x-shop": "tea" }, body: '{"total":4}' });
  return [response.status, await response.text()];
});
offer("xhr", ({ url }) => {
  const xhr = new XMLHttpRequest();
  xhr.open("POST", url);
  xhr.setRequestHeader("x-shop", "tea");
  xhr.send('{"total":4}');
  return new Promise((resolve) => (xhr.onloadend = () => resolve([xhr.status, xhr.responseText])));
});
