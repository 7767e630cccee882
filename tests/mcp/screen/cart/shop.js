export const items = [
  { name: "Tea", price: 4, quantity: 3 },
  { name: "Mug", price: 9, quantity: 1 },
];

export const postOrder = (order) => fetch("/api/orders", { method: "POST", body: JSON.stringify(order) });
