import { configure, getState, onError, onStateChange } from "appduct";
import { registerShop } from "./register";
import { createShop } from "./shop";

function show(id: string, text: string): void {
  document.getElementById(id)?.replaceChildren(text);
}

const shop = createShop((status) => show("status", status));
configure({ device: { model: "Web Shop" } });
registerShop(shop);
show("session", getState());
onStateChange((state) => show("session", state));
onError((error) => show("status", error.message));
document.getElementById("checkout")?.addEventListener("click", shop.checkout);
