// Logs: store {"items":
import { createEffect, createRoot } from "solid-js";
import { createStore } from "solid-js/store";

const [store, setStore] = createStore({ items: [] });
const { items } = store;
const props = {
  get count() {
    return store.items.length;
  },
};
createRoot(() => createEffect(() => console.log("store", store, items, props)));
setStore("added", 1);
setStore("items", 0, "row");
setTimeout(() => console.log("done"));
