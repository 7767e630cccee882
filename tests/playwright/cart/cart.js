import { postEvent, registerTool } from "appduct";

const PRICES = { Tea: 4, 'Enamel "mug"': 9 };
const find = (selector) => document.querySelector(selector);
const lines = new Map();
const orders = new Map();
const total = () => [...lines].reduce((sum, [product, quantity]) => sum + PRICES[product] * quantity, 0);

function element(tag, text, ...children) {
  const made = Object.assign(document.createElement(tag), { textContent: text });
  made.append(...children);
  return made;
}

function change(product, quantity) {
  if (quantity) lines.set(product, quantity);
  else lines.delete(product);
  const items = [...lines].map(([name, count]) => {
    const remove = element("button", "Remove");
    remove.onclick = () => confirm(`Remove ${name}?`) && change(name, 0);
    return element("li", "", element("div", name), element("div", `x${count}`), remove);
  });
  find("ul").replaceChildren(...items);
  find("#total").textContent = `Total: ${total()}`;
  postEvent("cart.changed", { lines: lines.size });
}

find("form").onsubmit = (event) => {
  event.preventDefault();
  change(event.target.product.value, Number(event.target.quantity.value));
};

find("#pay").onclick = async () => {
  const response = await fetch("/api/pay?attempt=1", { method: "POST" });
  const { message } = await response.json();
  if (!response.ok || find("#password").value !== "correct horse") return (find("[role=status]").textContent = message);
  const orderId = crypto.randomUUID();
  orders.set(orderId, { paidAt: Date.now(), lines: lines.size });
  history.pushState(null, "", `/orders/${orderId}`);
  find("[role=status]").textContent = `Order ${orderId} is paid`;
  postEvent("order.paid", { orderId, token: crypto.randomUUID() });
};

registerTool({
  name: "refund",
  description: "Refund an order.",
  handler: ({ orderId }) => {
    if (!orders.has(orderId)) throw new Error(`There is no order ${orderId}.`);
    const order = orders.get(orderId);
    orders.delete(orderId);
    return order;
  },
});

postEvent("cart.changed", { lines: 0 });
