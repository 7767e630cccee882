import { expect, test } from "vitest";
import { diff } from "../src/builtin/diff";
import type { Driver } from "../src/builtin/driver";
import { flatten, lineOf, type OutlineNode } from "../src/builtin/outline";
import { print, type Marked } from "../src/builtin/print";
import { show } from "../src/builtin/show";
import { parseSteps } from "../src/builtin/steps";
import { findAll } from "../src/builtin/target";

function node(line: string, ...children: OutlineNode[]): OutlineNode {
  const [role = "", ...name] = line.split(" ");
  return { role, name: name.join(" "), children, handle: {} };
}

const driverOf = (nodes: OutlineNode[], rest = {}) => ({ look: () => ({ nodes }), ...rest }) as Driver;

function seeded(seed: number) {
  const below = (limit: number) => (seed = (seed * 48271) % 2147483647) % limit;
  const pick = (...choices: string[]) => choices[below(choices.length)]!;
  const forest = (depth: number, width: number, longest: number): OutlineNode[] =>
    Array.from({ length: below(width) }, () =>
      node(
        `${pick("text", "button", "row", `role${below(500)}`)} ${pick("a", "é", '"', "😀", "\u0001").repeat(1 + below(longest))}`,
        ...(depth > 0 ? forest(depth - 1, Math.ceil(width / 5) + 2, longest) : []),
      ),
    );
  return { below, forest };
}

test("no screen takes over 8 KB", () => {
  for (let seed = 1; seed <= 40; seed++) {
    const nodes = seeded(seed * 7919).forest(2, seed, seed * 10);
    const look = () => ({ nodes, url: "😀".repeat(5000), title: "\u0001".repeat(5000) });
    const answer = show(driverOf(nodes, { look }), {}, ["A mock is on."]);
    expect(Buffer.byteLength(JSON.stringify(answer)), `seed ${seed}`).toBeLessThanOrEqual(8192);
  }
});

test("a diff is empty only where the outlines read the same, and adds only what is there", () => {
  const text = (nodes: OutlineNode[]) => print(nodes, Infinity);
  for (let seed = 1; seed <= 300; seed++) {
    const { below, forest } = seeded(seed * 7919);
    const before = forest(2, 6, 2);
    const after = structuredClone(before);
    const lists = [after, ...flatten(after).map(({ children }) => children as OutlineNode[])];
    const list = lists[below(lists.length)]!;
    list.splice(below(list.length + 1), 0, ...[list.splice(below(list.length + 1), 1), forest(1, 3, 2)][below(2)]!);
    const changes = flatten(diff(before, after)) as Marked[];
    expect(changes.length === 0, `seed ${seed}`).toBe(String(text(before)) === String(text(after)));
    for (const [mark, source] of [
      ["+", after],
      ["-", before],
    ] as const) {
      const lines = changes.filter((change) => change.mark === mark).map((change) => lineOf(change));
      expect(flatten(source).map((each) => lineOf(each))).toEqual(expect.arrayContaining(lines));
    }
  }
});

test("a diff shows a row that moved, and no other", () => {
  const [a, b, c] = ["row A", "row B", "row C"].map((line) => node(line)) as [OutlineNode, OutlineNode, OutlineNode];
  expect(print(diff([node("table", a, b, c)], [node("table", c, a, b)]), 8000)).toEqual([
    "table",
    "  + row C",
    "  - row C",
  ]);
});

const SHOP = [
  node("heading Save"),
  ...["button Save", "button Save as", "link Next > last", "link Order #2", "link Order"].map((line) => node(line)),
  node("list", node("listitem Item 1", node("button Drop")), node("listitem Item 10", node("button Drop it"))),
];

test.for([
  ["button Save", ["button Save"]],
  ["save", ["button Save"]],
  ["button as", ["button Save as"]],
  ["button Sav", []],
  ["button Save a…", ["button Save as"]],
  ["link Next > last", ["link Next > last"]],
  ["link Order #2", ["link Order #2"]],
  ["listitem #2", ["listitem Item 10"]],
  ["listitem #0", []],
  ["Item 1 > button", ["button Drop"]],
  ["list > listitem it > button", ["button Drop it"]],
  ["list > button", ["button Drop", "button Drop it"]],
] as const)("the target %s", ([target, lines]) => {
  expect(findAll(target, SHOP, driverOf(SHOP)).map((found) => lineOf(found))).toEqual(lines);
});

test("a password is hidden in an address, and where a long line is cut", () => {
  const nodes = [node(`text ${"x".repeat(1995)}pa ss!word`)];
  const look = () => ({ nodes, url: "/?a=pa+ss%21word&b=pa%20ss!word" });
  const answer = show(driverOf(nodes, { look, secrets: () => ["pa ss!word"] }), {}, []);
  expect(answer).toEqual({ url: "/?a=•••&b=•••", outline: [`text ${"x".repeat(1995)}•••`] });
});

test.for([
  [{}, "must have exactly one of click, fill"],
  [{ click: "a", hover: "a" }, "must have exactly one of"],
  [{ click: 1 }, "needs a string for click"],
  [{ click: " " }, "has an empty click"],
  [{ fill: "a" }, "needs a string for text"],
  [{ fill: "a", value: "b" }, "has the unknown field value"],
  [{ click: "a", on: "b" }, "has on, which is for press"],
  [{ wait: "a", timeoutMs: 1e9 }, "needs a timeoutMs from 0 to 30000"],
] as const)("the step %j is refused", ([step, cause]) => {
  expect(() => parseSteps([{ click: "a" }, step])).toThrow(`Step 2 ${cause}`);
});
