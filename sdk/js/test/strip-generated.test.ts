// Seeded modules, each run before and after the transform.
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import * as inert from "../src/inert";
import { strip } from "../src/strip";

const PREAMBLE = `import { registerTool } from "appduct";
import { effect, wrap } from "app";
export const offs = [];`;

/** Only a handler that the app has no use for holds the word SECRET. */
function generate(seed: number): string {
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  const pick = (...choices: (() => string)[]) => choices[below(choices.length)]!();
  const lines: string[] = [];
  let count = 0;
  const effect = () => `effect(${++count})`;
  const declare = (line: (name: string) => string) => {
    const name = `v${++count}`;
    lines.push(line(name));
    return name;
  };
  const constant = (value: string) => declare((name) => `const ${name} = ${value};`);

  const value = (): string =>
    pick(
      () => `"text"`,
      effect,
      () => constant(value()),
      () => `\`a\${${value()}}\``,
      () => `[${value()}, ${value()}]`,
      () => `(${effect()} % 2 ? ${value()} : ${value()})`,
      () => `(${effect()} % 2 && ${value()})`,
      () => `${constant(`{ get lazy() { return ${effect()} } }`)}.lazy`,
      () => `[...${constant(`(function* () { yield ${effect()} })()`)}]`,
      () => `${declare((name) => `function ${name}() { return ${value()} }`)}()`,
      () => `${declare((name) => `export let ${name} = 0;`)}++`,
      () => declare((name) => `export const ${name} = ${value()};`),
      () => declare((name) => `const ${name} = ${value()};\neffect(${name});`),
    );
  const secret = (): string =>
    pick(
      () => `"SECRET"`,
      () => constant(secret()),
      () => declare((name) => `function ${name}() { effect(0); return ${secret()} }`),
      () => declare((name) => `class ${name} { key = ${secret()} }`),
      () => declare((name) => `const { key: ${name} } = { key: ${secret()} };`),
    );
  const handler = (isShared: boolean): string => {
    const code = isShared ? `() => ${effect()}` : `() => [${secret()}, ${value()}, ${effect()}]`;
    return pick(
      () => code,
      () => code,
      () => constant(code),
      () => `${declare((name) => `function ${name}() { ${effect()}; return ${code} }`)}()`,
      () => (below(4) ? code : `wrap(() => "${isShared ? "" : "SECRET"}")`),
    );
  };
  const tool = (isShared = false): string => {
    const written = `{\n  name: ${value()},\n  description: ${value()},\n  handler: ${handler(isShared)},\n}`;
    return pick(
      () => written,
      () => `(${written} as object)`,
      () => constant(written),
      () => `{ ...${constant(written)}, group: ${value()} }`,
      () => `${constant("(definition) => definition")}(${written})`,
    );
  };
  const list = (isShared = false): string =>
    pick(
      () => constant(`[${tool(isShared)}, ${tool(isShared)}]`),
      () => declare((name) => `const ${name} = [];\n${name}.push(${tool(isShared)});`),
      () => constant(`Object.values({ a: ${tool(isShared)} })`),
      () => constant(`[1, 2].map(() => (${tool(isShared)}))`),
      () => constant(`[...${list(isShared)}]`),
      () => constant(`${list(isShared)}.filter((t) => effect(t.name) % 3)`),
    );
  const statement = (): string =>
    pick(
      () => `registerTool(${tool()})`,
      () => `offs.push(registerTool(${tool()}) as () => void);`,
      () => `${constant(`registerTool(${tool()})!`)}.update(${tool()});`,
      () => `for (const t of ${list()}) registerTool(t);`,
      () => `for (const t of ${list()}) if (effect(t.name) % 2) offs.push(registerTool(t));`,
      () => `${list()}.forEach(registerTool);`,
      () => `effect(${list()}.map((t) => registerTool(t)).length);`,
      () => `for (const { name, ...rest } of ${list()}) { effect(name); registerTool({ name, ...rest }) }`,
      () => `for (const t of ${list(true)}) { registerTool(t); t.handler() }`,
      () => `for (const t of ${list(true)}) { registerTool(t); effect(t) }`,
      () => `registerTool(${declare((name) => `export const ${name} = ${tool(true)};`)});`,
      () => `for (const t of ${constant(`(function* () { ${effect()}; yield {} })()`)}) registerTool(t);`,
      () => `${effect()};`,
    );
  for (let left = 1 + below(3); left > 0; left--) lines.push(statement());
  return [PREAMBLE, ...lines].join("\n");
}

/** What the module did, and what it exports. A function that it hands out is called. */
function run(source: string) {
  const effects: unknown[] = [];
  const show = (value: unknown) =>
    JSON.stringify(value, (_, part) => (typeof part === "function" ? ["returns", part()] : part));
  const app = {
    effect: (value: unknown) => effects.push(show(value)),
    wrap: (f: unknown) => (effects.push("wrap"), f),
  };
  const module = { exports: {} };
  const { code } = transformSync(source, { loader: "ts", format: "cjs" });
  // eslint-disable-next-line @typescript-eslint/no-implied-eval
  new Function("module", "require", code)(module, (name: string) => (name === "app" ? app : inert));
  return { exports: show(module.exports), effects };
}

test("a module does and exports the same without its tools, and keeps no handler unless the build stops", () => {
  let stopped = 0;
  const rounds = 400;
  for (let seed = 1; seed <= rounds; seed++) {
    const source = generate(seed * 7919);
    const { handlerLines, text } = strip(source, "app.ts")!;
    const left = text();
    const shown = `Seed ${seed}:\n${source}\nbecame:\n${left}`;
    expect(run(left), shown).toEqual(run(source));
    expect(left.split("\n"), shown).toHaveLength(source.split("\n").length);
    expect(handlerLines.length > 0, shown).toBe(left.includes("SECRET"));
    if (handlerLines.length > 0) stopped++;
  }
  expect(stopped).toBeGreaterThan(0);
  expect(stopped).toBeLessThan(rounds / 5);
});
