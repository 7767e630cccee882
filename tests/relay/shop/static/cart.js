export const cart = [];

document.querySelector("button").onclick = async () => {
  cart.push("paid for");
  const response = await fetch("/checkout", { method: "POST" });
  if (!response.ok) console.error("Checkout failed");
};
