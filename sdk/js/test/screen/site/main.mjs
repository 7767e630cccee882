// The same cart in each framework, with two bugs: the total ignores the quantity, and a 500 leaves it paying for ever.
/* global document, location */
const target = document.querySelector("#app");
const mount = {
  async react() {
    const [{ createElement }, { createRoot }] = [await import("react"), await import("react-dom/client")];
    createRoot(target).render(createElement((await import("./carts/Cart.jsx")).default));
  },
  vue: async () => (await import("vue")).createApp((await import("./carts/Cart.vue")).default).mount(target),
  svelte: async () => (await import("svelte")).mount((await import("./carts/Cart.svelte")).default, { target }),
};
await mount[location.search.slice(1)]();
