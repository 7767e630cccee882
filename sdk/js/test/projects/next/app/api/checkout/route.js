function price(order) {
  return order.address.zip;
}

export async function POST(request) {
  console.warn("pricing");
  return Response.json(price(await request.json()));
}
