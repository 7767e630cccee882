import { expect, test, vi } from "vitest";
import { describeFrames, parseFrames } from "../src/observe/stacks";
import { specifierOf } from "../src/plugins/paths";

vi.mock("node:path", async (original) => (await original<typeof import("node:path")>()).win32);

test.each([
  ["C:\\my shop\\src\\appduct.tools.js", "./../../src/appduct.tools.js"],
  ["D:\\my shop\\appduct.tools.js", "D:/my shop/appduct.tools.js"],
])("on Windows, %s is imported as %s", (file, specifier) => {
  expect(specifierOf(file, "C:\\my shop\\node_modules\\appduct\\entry.js")).toBe(specifier);
});

test.each([
  ["C:\\my shop\\", "C:\\my shop\\src\\cart.js"],
  ["C:\\my shop\\", "C:/my shop/src/cart.js"],
  ["C:\\my shop\\", "file:///C:/my%20shop/src/cart.js"],
  ["/my shop/", "file:///my%20shop/src/cart.js"],
  ["/100%/", "file:///100%/src/cart.js"],
])("under %s, a frame in %s is shown from the project", (root, file) => {
  expect(describeFrames(parseFrames([`    at pay (${file}:3:7)`]), root)).toEqual(["pay (src/cart.js:3:7)"]);
});
