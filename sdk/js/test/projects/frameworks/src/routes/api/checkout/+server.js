import { json } from "@sveltejs/kit";

function price(order) {
  return order.address.zip;
}

export async function POST({ request }) {
  console.warn("pricing");
  return json(price(await request.json()));
}
