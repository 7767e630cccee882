// Shows the app that the address names. A component is mounted, and a plain script only runs.
/* global document, location */
const query = new URLSearchParams(location.search);
const file = query.get("app");
globalThis.API = query.get("api");
const { default: App } = await import.meta.glob("./pages/*")[`./pages/${file}`]();
const target = document.querySelector("#app");

if (file.endsWith(".vue")) (await import("vue")).createApp(App).mount(target);
if (file.endsWith(".svelte")) (await import("svelte")).mount(App, { target });
if (file.endsWith(".jsx")) {
  const [{ createElement }, { createRoot }] = [await import("react"), await import("react-dom/client")];
  createRoot(target).render(createElement(App));
}
