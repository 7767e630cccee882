const TEA = 12;
const SHIPPING = { France: { price: 3 }, Spain: { price: 5 } };
const ELSEWHERE = { price: 9 };

export function placeOrder({ country }) {
  const shipping = SHIPPING[country];
  return { orderId: crypto.randomUUID(), total: TEA + shipping.price };
}
