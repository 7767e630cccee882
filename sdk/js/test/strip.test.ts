import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import { strip } from "../src/strip";

const IMPORTS = `import { registerEvent, registerTool } from "appduct";
import { useAppductTool } from "appduct/react";
import { useCallback } from "react";
import { z } from "zod";
`;

/** What is left, as JavaScript. The compiler fails the test if that is malformed. */
function stripped(source: string, file = "app.tsx"): string {
  const { handlerLines, text } = strip(source, file)!;
  expect(handlerLines).toEqual([]);
  const result = text(({ isUnused, specifier }) => (isUnused ? undefined : specifier));
  expect(result.split("\n")).toHaveLength(source.split("\n").length);
  return transformSync(result, { loader: "tsx", tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } } })
    .code;
}

test.each([
  'registerTool({ description: "GONE", handler: () => "GONE" })',
  'export const paid = registerEvent({ description: "GONE" }); paid.post("KEPT")',
  'export function C() { useAppductTool({ handler: () => "GONE" }, { enabled: "GONE" }); return <b>KEPT</b> }',
  'export function C() { const f = useCallback(() => "GONE", []); useAppductTool({ handler: () => f() }) }',
  'const password = "GONE"; function logIn() { return password } registerTool({ handler: logIn })',
  'const item = z.string().describe("GONE"); const list = item.array(); registerTool({ inputSchema: z.object({ list }) })',
  'const s = z.literal("GONE"); type S = z.infer<typeof s>; export let x: S; registerTool({ inputSchema: s })',
  'const tool = /* @__PURE__ */ defineTool("GONE"); registerTool(tool as never)',
  'const define = (tool) => tool; registerTool(define({ handler: () => "GONE" }))',
  'const base = makeBase("KEPT"); const tool = { ...base, handler() { "GONE" } }; registerTool(tool)',
  'const plugins = await loadPlugins("KEPT"); for (const p of plugins) registerTool(p.tool)',
  'const flush = startAutosave(() => "KEPT"); registerTool({ name: "GONE", handler: flush })',
  'registerTool({ name: "GONE", description: t("KEPT"), inputSchema: z.enum(kinds("KEPT")), handler: () => "GONE" })',
  'const tools = [{ handler: () => "GONE" }]; export const offs = []; for (const t of tools) offs.push(registerTool(t))',
  'const tools = [{ name: "KEPT", handler: () => "GONE" }]; for (const t of tools) if (on(t.name)) registerTool(t)',
  'const tools = []; tools.push({ name: "GONE", handler() { return "GONE" } }); tools.forEach((t) => registerTool(t))',
  'const all = {}; all.a = { handler: () => "GONE" }; Object.values(all).forEach(registerTool)',
  'const all = { a: { handler: () => "GONE" } }; for (const name in all) registerTool(all[name])',
  'const tool = isOn() ? { handler: () => "GONE" } : null; if (tool !== null) registerTool(tool)',
  'let tool; tool = { handler: () => "GONE" }; registerTool(tool)',
  'const add = (name, handler) => registerTool({ name, handler }); add("a", () => "GONE")',
  'export const offs = names.map((name) => ({ name, handler: () => "GONE" })).map(registerTool)',
  'import { useMemo } from "react"; export function C() { useAppductTool(useMemo(() => ({ handler: () => "GONE" }), [])) }',
  'class Tool { description = "GONE"; handler() { return "GONE" } } registerTool(new Tool())',
  'const config = { key: "GONE" }; const { key } = config; registerTool({ handler: () => key })',
  'import("appduct").then(({ registerTool }) => registerTool({ handler: () => "GONE" }))',
  'import("appduct").then((sdk) => sdk.registerTool?.({ handler: () => "GONE" }))',
  'import("./GONE").then(({ tools }) => tools.forEach(registerTool))',
  'const { tool } = require("./GONE"); registerTool(tool)',
  'import { tools } from "./GONE"; const offs = tools.map(registerTool); export const stop = () => offs.forEach((off) => off())',
  'export const off = registerTool({\n name: "GONE"\n}) as () => void',
  'export const off = registerTool({\n name: "GONE"\n})!',
  'registerTool({\n name: "GONE"\n}) satisfies object',
  'const tools = [{\n name: "GONE"\n} as Tool,\n] as const; for (const t of [\n...tools\n] as Tool[]) registerTool(t)',
  'const checked = z.string().safeParse("KEPT"); registerTool({ handler: () => checked })',
  'const tools = [{ handler: () => "KEPT" }]; tools.forEach(registerTool); tools[0].handler()',
  'const tools = [{ description: "KEPT", handler: () => "KEPT" }]; tools.forEach(registerTool); showMenu(tools)',
  'if (import.meta.env.DEV) registerTool(defineTool({ handler: () => "KEPT" }))',
  'function a() { return b("GONE") } function b() { return a() } registerTool({ handler: a })',
  'let secret = "GONE"; registerTool({ handler: () => (secret += "!") })',
  'class Admin { key = "GONE" } registerTool({ handler: () => new Admin() })',
  'import { tool, type Args } from "./GONE"; export let a: Args; registerTool(tool)',
  'import { tools } from "./GONE"; tools.forEach(registerTool)',
  'const tools = [{ name: "GONE" }]; export const all = tools.map((tool) => registerTool(tool))',
  'const all = { a: () => "GONE" }; for (const [name, handler] of Object.entries(all)) { registerTool({ name, handler }) }',
  'const tool = registerTool({}); tool.update({ description: "GONE" })',
  'import { registerTool as add } from "appduct"; add({ name: "GONE" })',
  'import * as sdk from "appduct"; sdk.registerTool({ name: "GONE" }); sdk.postEvent("KEPT")',
  'const { registerTool: add } = require("appduct"); add({ name: "GONE" })',
  'const sdk = require("appduct"); (0, sdk.registerTool)({ name: "GONE" })',
  'const sdk = await import("appduct"); sdk["registerEvent"]({ name: "GONE" })',
  'const shared = "KEPT"; registerTool({ name: "GONE", description: shared }); console.log(shared)',
  'const inner = "KEPT"; const f = () => inner; const g = () => f("GONE"); registerTool({ handler: g }); f()',
  'export const tool = { name: "KEPT" }; registerTool(tool)',
  'const tool = { name: "KEPT" }; registerTool(tool); export { tool }',
  'export default function f() { return "KEPT" }; registerTool({ handler: f })',
  'const server = listen("KEPT"); registerTool({ handler: () => server.port })',
  'const server = listen("KEPT"); registerTool({ handler: report(server) })',
  'const env = z.literal("KEPT").parse(process.env.A); registerTool({ handler: () => env })',
  'const { save } = useSaving("KEPT"); useAppductTool({ handler: save })',
  'const unrelated = "KEPT"; registerTool({ unrelated: "GONE" })',
  'import "./KEPT"; import { a, b } from "./KEPT2"; registerTool(a); b()',
  'for (const tool of ["KEPT"]) { registerTool(tool); log(tool) }',
  'export function f(registerTool) { registerTool("KEPT") }',
  'const View = () => "KEPT"; registerTool({ handler: View }); export default <View />',
])("%s", (code) => {
  const left = stripped(IMPORTS + code);
  expect(left).not.toContain("GONE");
  expect(left.match(/KEPT/g)).toEqual(code.match(/KEPT/g));
});

test.each([
  'registerTool({ name: "a",\nhandler: withLogin(() => "secret") })',
  "function logIn() {} registerTool({\nhandler: withLogin(logIn) })",
  "registerTool(defineTool({\nhandler() {} }))",
  "const tool = defineTool({\nhandler() {} }); registerTool(tool)",
  'const all = new Map(); all.set("a", { description: "",\nhandler() {} }); for (const t of all.values()) registerTool(t)',
  'export class C { tools = [{ description: "",\nhandler() {} }]; start() { this.tools.forEach((t) => registerTool(t)) } }',
  "const tools = [{\nhandler() {} }]; for (const t of tools) { if (t.handler) count(); registerTool(t) }",
  'const tools = [{ description: "",\nhandler() {} }]; tools.sort(byName).forEach(registerTool)',
  'const add = isOn ? registerTool : ignore; add({ description: "",\nhandler() {} })',
  'const sdk = await import("appduct").catch(ignore); sdk?.registerTool({ description: "",\nhandler() {} })',
  'ref.current = registerTool({}); ref.current.update({ description: "",\nhandler() {} })',
])("a handler that must stay is named: %s", (code) => {
  expect(strip(IMPORTS + code, "app.js")!.handlerLines).toEqual([IMPORTS.split("\n").length + 1]);
});

test.each([
  ['import { seed } from "./m"; registerTool({ handler: () => seed() })', [true]],
  ['import { tools } from "./m"; for (const t of tools) offs.push(registerTool(t))', [false]],
  ['import * as tools from "./m"; for (const t of Object.values(tools)) { log(t.name); registerTool(t) }', [false]],
  ['import { cart } from "./m"; registerTool({ handler: () => cart.items }); show(cart.count)', []],
  ['import { tools } from "./m"; tools.forEach(registerTool); showMenu(tools)', []],
  ['import "./m"; import { seed } from "./m"; registerTool({ handler: seed })', []],
])("an import is the tools' own only if the app has no use for it: %s", (code, unused) => {
  const own = strip(IMPORTS + code, "app.js")!.toolImports.filter(({ specifier }) => specifier === "./m");
  expect(own.map(({ isUnused }) => isUnused)).toEqual(unused);
});

test.each(["sample/shop.ts", "sample/register.ts", "sample/ShopScreen.tsx", "example/shop.ts", "example/main.ts"])(
  "%s builds",
  (file) => void stripped(readFileSync(file, "utf8"), file),
);

test("what is left runs, where there are no semicolons too", () => {
  const source = `const { registerEvent, registerTool } = require("appduct")
    const log = [1]
    registerTool({ name: "a" })
    const event = registerEvent(
      { name: "b" })
    const tools = [{}]
    tools.forEach(registerTool)
    tools.slice().map(registerTool)[0]()
    event.post(log.push(2))
    event()
    const remove = (() => registerTool({}))()
    remove()
    return log`;
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  const run = new Function("require", strip(source, "app.js")!.text());
  expect(run(() => ({ registerTool: () => expect.fail() }))).toEqual([1, 2]);
});

test("the code after a registration keeps its line and column", () => {
  const source = `${IMPORTS}registerTool({\r\n  name: "żółw 🐢" }); after();`;
  expect(strip(source, "app.js")!.text().indexOf("after")).toBe(source.indexOf("after"));
});

test("each dialect is read, and a file that cannot be read stops the build", () => {
  expect(strip(`${IMPORTS}const a = <T>b; @sealed class C {} registerTool("GONE")`, "a.ts")!.text()).not.toContain(
    "GONE",
  );
  expect(strip(`${IMPORTS}const a: ?string = <b />; registerTool("GONE")`, "a.js")!.text()).not.toContain("GONE");
  expect(() => strip(`${IMPORTS}registerTool({`, "a.js")).toThrow(/cannot remove the tools of a.js: .*\(5:/);
  expect(strip("registerTool({", "a.js")).toBeUndefined();
});

test("in random programs, a declaration stays exactly when the app can reach it or no tool can", () => {
  let seed = 13;
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  for (let round = 0; round < 200; round++) {
    const some = () => Array.from({ length: below(3) }, () => below(8));
    const uses = Array.from({ length: 8 }, some);
    const [ofApp, ofTool] = [some(), some()];
    const names = (indexes: number[]) => indexes.map((index) => `f${index}`).join();
    const declare = (used: number[], n: number) =>
      n % 2
        ? `function f${n}() { return ["#${n}", ${names(used)}] }`
        : `const f${n} = () => ["#${n}", ${names(used)}];`;
    const left = stripped(
      `${IMPORTS}${uses.map(declare).join("\n")}\napp(${names(ofApp)}); registerTool({ handler: () => [${names(ofTool)}] })`,
    );

    const reach = (roots: number[]) => {
      const found = new Set(roots);
      for (const index of found) uses[index]!.forEach((used) => found.add(used));
      return found;
    };
    const all = [...uses.keys()];
    const kept = reach([...ofApp, ...all.filter((index) => !reach(ofTool).has(index))]);
    expect(all.filter((index) => left.includes(`#${index}`))).toEqual(all.filter((index) => kept.has(index)));
  }
});
