import { lineOf, type OutlineNode } from "./outline";
import type { Marked } from "./print";

/** Nearly every step moves the focus, which is seldom the news. */
const unfocused = (node: OutlineNode): OutlineNode => ({
  ...node,
  states: node.states?.filter((state) => state !== "focused"),
});
const ownText = (node: OutlineNode) => lineOf(unfocused(node));
const wholeText = (node: OutlineNode): string =>
  JSON.stringify(ownText(node)) + `[${node.children.map(wholeText).join()}]`;

/** Ways to know a node again, the surest first. */
const IDENTITIES: ((node: OutlineNode) => unknown)[] = [
  wholeText,
  ({ handle, children }) => (children.length > 0 ? handle : undefined),
  ({ role, name }) => `${role} ${name}`,
];

/** What was added (+), removed (-) or got another value or state (~), inside the unmarked nodes that hold it. */
export function diff(before: readonly OutlineNode[], after: readonly OutlineNode[]): Marked[] {
  const changes: Marked[] = [];
  let [nextOld, nextNew] = [0, 0];
  for (const [oldIndex, newIndex] of [...inOrder(pair(before, after)), [before.length, after.length] as const]) {
    for (const node of before.slice(nextOld, oldIndex)) changes.push(removed(node));
    for (const node of after.slice(nextNew, newIndex)) changes.push({ ...node, mark: "+" });
    [nextOld, nextNew] = [oldIndex + 1, newIndex + 1];
    const [old, now] = [before[oldIndex], after[newIndex]];
    if (!old || !now) break;
    const children = diff(old.children, now.children);
    const mark = ownText(old) === ownText(now) ? undefined : "~";
    if (mark || children.length > 0) changes.push({ ...unfocused(now), mark, children });
  }
  return changes;
}

/** What was inside is left out, but for the start of a node that has no name to know it by. */
function removed(node: OutlineNode): Marked {
  return { ...unfocused(node), mark: "-", children: node.name ? [] : node.children.slice(0, 1).map(removed) };
}

type Pair = readonly [oldIndex: number, newIndex: number];

/** Sorted by the new index. */
function pair(before: readonly OutlineNode[], after: readonly OutlineNode[]): Pair[] {
  const oldIndexOf = new Map<number, number>();
  const taken = new Set<number>();
  for (const identify of IDENTITIES) {
    const free = new Map<unknown, number[]>();
    for (let index = before.length - 1; index >= 0; index--) {
      const key = taken.has(index) ? undefined : identify(before[index]!);
      if (key !== undefined)
        free
          .set(key, free.get(key) ?? [])
          .get(key)!
          .push(index);
    }
    after.forEach((node, index) => {
      const match = oldIndexOf.has(index) ? undefined : free.get(identify(node))?.pop();
      if (match === undefined) return;
      oldIndexOf.set(index, match);
      taken.add(match);
    });
  }
  return Array.from(oldIndexOf, ([newIndex, oldIndex]): Pair => [oldIndex, newIndex]).sort((a, b) => a[1] - b[1]);
}

/** The most pairs that kept their order. The others moved, and show as removed and added. */
function inOrder(pairs: Pair[]): Pair[] {
  interface Chain {
    readonly last: Pair;
    readonly rest: Chain | undefined;
  }
  // For each length, the chain that ends on the lowest old index.
  const best: Chain[] = [];
  for (const last of pairs) {
    let [low, high] = [0, best.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (best[middle]!.last[0] < last[0]) low = middle + 1;
      else high = middle;
    }
    best[low] = { last, rest: best[low - 1] };
  }
  const kept: Pair[] = [];
  for (let chain = best[best.length - 1]; chain; chain = chain.rest) kept.push(chain.last);
  return kept.reverse();
}
