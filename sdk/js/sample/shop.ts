import { registerEvent, type Schema, type Tool } from "appduct";
import { z } from "zod";

const PRICES_IN_CENTS = { A1: 450, B2: 1200, C3: 299 };
const PAYMENT_MS = 300;

const sku = z.enum(["A1", "B2", "C3"]);
type Sku = z.infer<typeof sku>;
type Cart = Partial<Record<Sku, number>>;

const itemAdded = registerEvent({
  name: "cart.item_added",
  description: "An item went into the cart.",
  payloadSchema: z.object({ sku, quantity: z.int() }),
});
const cartCleared = registerEvent({ name: "cart.cleared", description: "The cart was emptied." });
const checkoutCompleted = registerEvent({
  name: "checkout_completed",
  description: "An order was paid for.",
  payloadSchema: z.object({ orderId: z.string() }),
});
const checkoutFailed = registerEvent({
  name: "checkout_failed",
  description: "A checkout ended with no order.",
  payloadSchema: z.object({ reason: z.string() }),
});

/** Infers a handler's types where the tool is written, ahead of its registration. */
const tool = <Input extends Schema, Output extends Schema>(definition: Tool<Input, Output>) => definition;

/** The shop that all three samples show. `onChange` gets a line of text for the screen. */
export function createShop(onChange: (status: string) => void) {
  let cart: Cart = { A1: 1 };
  let orders = 0;

  const totalCents = () => sku.options.reduce((total, item) => total + PRICES_IN_CENTS[item] * (cart[item] ?? 0), 0);

  function checkout() {
    const paid = totalCents();
    cart = {};
    setTimeout(() => {
      if (paid === 0) {
        checkoutFailed.post({ reason: "The cart is empty." });
        return onChange("The cart is empty");
      }
      const orderId = `order-${++orders}`;
      checkoutCompleted.post({ orderId });
      onChange(`Placed ${orderId}`);
    }, PAYMENT_MS);
    return { status: "processing" };
  }

  return {
    checkout,
    viewCartTool: tool({
      name: "view_cart",
      description: "Show the cart and its total.",
      group: "cart",
      annotations: { readOnlyHint: true },
      handler: () => ({ items: cart, totalCents: totalCents() }),
    }),
    addItemTool: tool({
      name: "add_item",
      description: "Put an item in the cart.",
      group: "cart",
      inputSchema: z.object({ sku, quantity: z.int().min(1).default(1) }),
      outputSchema: z.object({ totalCents: z.int() }),
      handler: (item) => {
        cart[item.sku] = (cart[item.sku] ?? 0) + item.quantity;
        itemAdded.post(item);
        onChange(`Added ${item.quantity} of ${item.sku}`);
        return { totalCents: totalCents() };
      },
    }),
    clearCartTool: tool({
      name: "clear_cart",
      description: "Empty the cart.",
      group: "cart",
      handler: () => {
        cart = {};
        cartCleared.post();
        onChange("Emptied the cart");
      },
    }),
    checkoutTool: tool({
      name: "checkout",
      description: "Start paying for the cart. The outcome follows as checkout_completed or checkout_failed.",
      handler: checkout,
    }),
  };
}

export type Shop = ReturnType<typeof createShop>;
