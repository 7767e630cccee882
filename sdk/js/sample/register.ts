import { registerTool } from "appduct";
import type { Shop } from "./shop";

export function registerShop(shop: Shop): void {
  registerTool(shop.viewCartTool);
  registerTool(shop.addItemTool);
  registerTool(shop.clearCartTool);
  registerTool(shop.checkoutTool);
}
