// A target is "role name", a name or text alone, or the host's own selector. " > " nests, and " #2" picks the second.
import { abridge } from "../core/text";
import type { Driver } from "./driver";
import { flatten, lineOf, squeeze, type OutlineNode } from "./outline";

const MAX_CANDIDATES = 8;
const WORD_CHARACTER = /[0-9a-zà-ɏ]/;

type Nodes = readonly OutlineNode[];

/** Every node that the target may mean. */
export function findAll(target: string, nodes: Nodes, driver: Driver): OutlineNode[] {
  const whole = squeeze(target);
  const parts = whole.split(" > ");
  if (parts.length === 1) return findPart(whole, [{ children: nodes }], driver);
  const nested = parts.reduce<Scope[]>((scopes, part) => findPart(part, scopes, driver), [{ children: nodes }]);
  // The ">" may belong to a name, or to CSS.
  return nested.length > 0 ? (nested as OutlineNode[]) : findPart(whole, [{ children: nodes }], driver);
}

interface Scope {
  readonly children: Nodes;
  readonly handle?: unknown;
}

function findPart(part: string, scopes: Scope[], driver: Driver): OutlineNode[] {
  const all = Array.from(new Set(scopes.flatMap(({ children }) => flatten(children))));
  const find = (text: string) => {
    const named = findByName(text, all);
    return named.length > 0 ? named : scopes.flatMap(({ handle }) => driver.query?.(text, handle) ?? []);
  };
  const found = find(part);
  const [, rest, place] = /^(.+) #(\d+)$/.exec(part) ?? [];
  return found.length > 0 || !rest ? found : find(rest).slice(Number(place) - 1, Number(place));
}

/** The closest kind of match wins, so "button Save" is not ambiguous beside "button Save as". */
function findByName(text: string, all: Nodes): OutlineNode[] {
  const lower = text.toLowerCase();
  const [role = ""] = lower.split(" ", 1);
  const name = lower.slice(role.length + 1);
  const ofRole = all.filter((node) => node.role === role);
  const tries = [
    () => ofRole.filter((node) => !name || node.name === text.slice(role.length + 1)),
    () => ofRole.filter((node) => node.name.toLowerCase() === name),
    () => ofRole.filter((node) => [lineOf(node), lineOf({ ...node, states: [] })].includes(text)),
    () => preferControls(all.filter((node) => node.name.toLowerCase() === lower)),
    () => ofRole.filter((node) => holdsWords(node.name, name)),
    () => innermost(ofRole.filter((node) => holdsWords(textIn(node), name))),
    () => innermost(all.filter((node) => holdsWords(node.name, role === "text" ? name : lower))),
  ];
  for (const attempt of tries) {
    const found = attempt();
    if (found.length > 0) return found;
  }
  return [];
}

/** "Sign in" means the button, and not the heading above it. */
function preferControls(nodes: OutlineNode[]): OutlineNode[] {
  const controls = innermost(nodes).filter(({ role }) => role !== "text" && role !== "heading");
  return controls.length > 0 ? controls : nodes;
}

function innermost(nodes: OutlineNode[]): OutlineNode[] {
  const found = new Set(nodes);
  return nodes.filter((node) => !flatten(node.children).some((inner) => found.has(inner)));
}

function textIn(node: OutlineNode): string {
  return squeeze(flatten([node]).reduce((text, { name }) => `${text} ${name}`, ""));
}

/** Whole words only: "Item 1" is not in "Item 10". A name that the outline cut short may end anywhere. */
function holdsWords(text: string, words: string): boolean {
  const lower = text.toLowerCase();
  if (words.length > 1 && words.endsWith("…")) return lower.includes(words.slice(0, -1));
  const splitsWord = (at: number) => WORD_CHARACTER.test(lower[at - 1] ?? "") && WORD_CHARACTER.test(lower[at] ?? "");
  for (let at = words ? lower.indexOf(words) : -1; at >= 0; at = lower.indexOf(words, at + 1)) {
    if (!splitsWord(at) && !splitsWord(at + words.length)) return true;
  }
  return false;
}

/** Why a target that found these nodes, and not exactly one, is of no use. */
export function describeMiss(target: string, found: Nodes, nodes: Nodes): string {
  if (found.length > 1) {
    const places = placesIn(nodes);
    const lines = found.map((node, index) => `#${index + 1} ${places.get(node.handle) ?? ""}${lineOf(node, 60)}`);
    return `matches ${found.length}: ${list(lines)}. Nest it with " > ", or end it with " #1"`;
  }
  const [role, ...words] = squeeze(target).toLowerCase().split(" > ").pop()!.split(" ");
  const likeness = (node: OutlineNode) =>
    Number(node.role === role) +
    2 *
      [role!, ...words].filter((word) => word.length > 2 && node.name.toLowerCase().includes(word.slice(0, 4))).length;
  const scored = flatten(nodes).map((node) => ({ node, score: likeness(node) }));
  const alike = scored.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  const lines = Array.from(new Set((alike.length > 0 ? alike : scored).map(({ node }) => lineOf(node, 60))));
  return `is not on the screen${lines.length > 0 ? `, which has: ${list(lines)}` : ", which is empty"}`;
}

/** For each handle, the start of a nested target that tells it from its likes. */
function placesIn(nodes: Nodes): Map<unknown, string> {
  const places = new Map<unknown, string>();
  for (const parent of flatten(nodes)) {
    const name = parent.name || parent.children[0]?.name;
    for (const { handle } of parent.children) {
      places.set(handle, name ? `${parent.role} ${abridge(name, 40)} > ` : (places.get(parent.handle) ?? ""));
    }
  }
  return places;
}

function list(lines: string[]): string {
  const more = lines.length - MAX_CANDIDATES;
  return lines.slice(0, MAX_CANDIDATES).join("; ") + (more > 0 ? `; and ${more} more` : "");
}
