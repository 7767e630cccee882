import { expect, test } from "vitest";
import { HotModules } from "../src/core/hot-modules";
import { findDeclarations } from "../src/strip";

/** A registry in which, as in the SDK's, the disposer of a replaced registration does nothing. */
function app() {
  const timers: (() => void)[] = [];
  const modules = new HotModules((action) => void timers.push(action));
  const owners = new Map<string, unknown>();
  function register(key: string): void {
    const dispose = () => void (owners.get(key) === dispose && owners.delete(key));
    owners.set(key, dispose);
    modules.note(key, dispose);
  }
  function load(file: string, named: string[], registered = named) {
    const loading = modules.begin(file, named);
    registered.forEach(register);
    loading.end();
    return loading;
  }
  const settled = () => (timers.splice(0).forEach((run) => run()), [...owners.keys()]);
  return { modules, register, load, settled };
}

test("a tool that has moved to another module stays", () => {
  const { load, settled } = app();
  load("old.js", ["a", "b"]);
  load("new.js", ["a"]);
  load("old.js", []);
  expect(settled()).toEqual(["a"]);
});

test("a dropped module loses its tools, unless its next version has run", () => {
  const { load, settled } = app();
  load("gone.js", ["a"]).drop();
  load("updated.js", ["b"]).drop();
  load("updated.js", ["b"]);
  expect(settled()).toEqual(["b"]);
});

test("what another module's function registers during a load is that module's", () => {
  const { load, settled } = app();
  load("store.js", ["a"], []);
  load("main.js", [], ["a"]);
  load("main.js", []);
  expect(settled()).toEqual(["a"]);
  load("store.js", []);
  expect(settled()).toEqual([]);
});

test("a module that throws as it loads is not given later registrations", async () => {
  const { modules, register, load, settled } = app();
  modules.begin("broken.js", []);
  await Promise.resolve();
  register("a");
  load("broken.js", []);
  expect(settled()).toEqual(["a"]);
});

test("names are read through aliases and constants, and not from comments or other packages", () => {
  const head = '\uFEFF"use client";\r\nimport * as sdk from "appduct";';
  const source = `${head} import { registerTool } from "other";
    const NAME = "a", tool = { name: NAME } as Tool, { registerEvent: declare } = sdk;
    sdk.registerTool(tool); declare({ "name": "b" }); sdk.exposeStore("c", store); sdk.registerTool({ name });
    registerTool({ name: "d" }); // sdk.registerTool({ name: "e" });`;
  const keys = ["tool:a", "event:b", "tool:store_c"];
  expect(findDeclarations(source, "a.ts")).toEqual({ keys, afterImport: head.length });
  expect(findDeclarations(`${head} (;`, "a.ts")).toBeUndefined();
});
