// Compiled, never run, with the declarations that appduct-types wrote for schemas.mjs.
import { connect } from "appduct/client";
import { test } from "appduct/playwright";
import { attach } from "appduct/testing";
import { expectTypeOf } from "vitest";

const app = await connect();

expectTypeOf(await app.call("add-item", { sku: "A1" })).toEqualTypeOf<{ total: number }>();
expectTypeOf(await app.call("plain")).toBeUnknown();
await app.call("plant", { tree: { name: "a", children: [{ name: "b", children: [] }] }, at: [1, "x"], tags: { a: 1 } });
// @ts-expect-error -- No such tool.
await app.call("add_item", { sku: "A1" });
// @ts-expect-error -- It needs args.
await app.call("add-item");
// @ts-expect-error -- No such item.
await app.call("add-item", { sku: "Z9" });
// @ts-expect-error -- No such argument.
await app.call("add-item", { sku: "A1", quantty: 2 });
// @ts-expect-error -- A child is a tree.
await app.call("plant", { tree: { name: "a", children: [1] }, at: [1, "x"], tags: {} });
// @ts-expect-error -- The tuple is the other way round.
await app.call("plant", { tree: { name: "a", children: [] }, at: ["x", 1], tags: {} });

expectTypeOf((await app.waitForEvent("order.paid")).payload).toEqualTypeOf<{ id: string }>();
expectTypeOf((await app.waitForEvent("order.*")).payload).toEqualTypeOf<{ id: string } | { why: string | null }>();
expectTypeOf((await app.call("plain", {}, { waitFor: "*.paid" })).event.payload.id).toBeString();
const [paid, lost] = await app.expectEvents(["order.paid", "order.lost"]);
expectTypeOf([paid.payload.id, lost.payload.why] as const).toEqualTypeOf<readonly [string, string | null]>();
// @ts-expect-error -- No such event.
await app.waitForEvent("order.payed");
// @ts-expect-error -- No such event.
await app.expectNoEvent("order.payed");

expectTypeOf(attach().events("order.paid")[0]!.payload.id).toBeString();
test("typed", async ({ appductPage }) => {
  expectTypeOf(await appductPage.call("add-item", { sku: "B2" })).toEqualTypeOf<{ total: number }>();
});

const api = await connect("api");
expectTypeOf(await api.call("add-item", { id: 1 })).toEqualTypeOf<{ rows: number }>();
// @ts-expect-error -- Those are the args of the other app's tool.
await api.call("add-item", { sku: "A1" });
// @ts-expect-error -- That is the other app's tool.
await api.call("plain");
expectTypeOf(await (await connect("node")).call("add-item", { sku: "A1" })).toEqualTypeOf<{ total: number }>();
