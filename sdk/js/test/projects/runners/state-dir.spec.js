import { statSync } from "node:fs";
import { test } from "appduct/playwright";

test.beforeAll(() => console.log("mode", statSync(`${process.env.HOME}/.appduct`).mode.toString(8)));
test("needs no page", () => {});
