// Each way for an exception to leave a handler of Express or Fastify. With JOIN, appduct is in it.
import axios from "axios";
import express from "express";
import fastify from "fastify";
import { once } from "node:events";

if (process.env.JOIN) {
  const { connect, observe } = await import("appduct");
  observe();
  await connect();
}

function fail(message, more) {
  throw Object.assign(new Error(message), more);
}

const app = express();
app.get("/:how", async ({ params: { how } }) => fail(how, how === "invalid" && { status: 422 }));
app.use((error, { path }, response, next) => {
  if (path === "/logged") console.error("It failed:", error);
  if (path === "/printed" || path === "/logged") return next(error);
  response.status(path === "/recovered" ? 200 : (error.status ?? 500)).json(error.message);
});
const server = app.listen(0, "127.0.0.1");
await once(server, "listening");
const other = fastify().get("/fastify", () => fail("fastify"));

const paths = ["printed", "logged", "silent", "invalid", "recovered"];
const urls = paths.map((path) => `http://127.0.0.1:${server.address().port}/${path}`);
for (const url of [...urls, `${await other.listen({ port: 0, host: "127.0.0.1" })}/fastify`]) {
  const { status, data } = await axios.get(url, { validateStatus: null, proxy: false });
  console.log(status, JSON.stringify(data).split("<br>")[0]);
}
server.close();
await other.close();
