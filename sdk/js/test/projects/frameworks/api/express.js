import { connect, observe } from "appduct";
import express from "express";

observe();
await connect({ alias: "api" });

function price(order) {
  return order.address.zip;
}

const port = Number(process.argv[2]);
express()
  .post("/express/checkout", express.json(), (request, response) => {
    console.warn("pricing");
    response.json(price(request.body));
  })
  .listen(port, "localhost", () => console.log(`http://localhost:${port}`));
