import { registerTool } from "appduct";
import { cart } from "/static/cart.js";

registerTool({ name: "cart", description: 'The cart, with a tool from "appduct".', handler: () => cart });
