import { abridge, utf8Length } from "../core/text";
import { lineOf, type OutlineNode } from "./outline";

const MAX_ANSWER_BYTES = 8000;
const MAX_INDENT = 12;
/** What follows a long list, such as its total and the button that pays, often has the same roles as its items. */
const KEPT_AT_END = 2;
/** Ever tighter: the longest text, and how many nodes of one role a parent shows. */
const FOLDS = [
  [2000, Infinity],
  [200, Infinity],
  [200, 40],
  [120, 20],
  [120, 10],
  [80, 5],
  [60, 3],
] as const;
const CUT = "… cut short. Narrow `screen` with `within` or `find`.";

/** In a diff, a mark says what became of a node. */
export interface Marked extends OutlineNode {
  readonly mark?: "+" | "-" | "~" | undefined;
  readonly children: readonly Marked[];
}

export const bytesOf = (value: unknown): number => utf8Length(JSON.stringify(value));

/** An address or a title, short enough to leave room for an outline. */
export const heading = (text: string | undefined): string | undefined => (text ? abridge(text, 300) : undefined);

/** The room that is left for lines in an answer that has these other fields. */
export const roomBeside = (fields: object): number => MAX_ANSWER_BYTES - bytesOf(fields) - 20;

/** Indented lines whose JSON takes at most `maxBytes`. */
export function print(nodes: readonly Marked[], maxBytes: number): string[] {
  let lines: string[] = [];
  for (const [maxText, maxAlike] of FOLDS) {
    lines = [];
    write(nodes, 0, maxText, maxAlike, lines);
    if (bytesOf(lines) <= maxBytes) return lines;
  }
  // A dialog or an alert is usually last, so both ends stay.
  const room = maxBytes - bytesOf([CUT]);
  const end = takeWithin([...lines].reverse(), room / 4).reverse();
  return [...takeWithin(lines, room - bytesOf(end)), CUT, ...end];
}

function takeWithin(lines: string[], room: number): string[] {
  const over = lines.findIndex((line) => (room -= bytesOf(line) + 1) < 0);
  return over < 0 ? lines : lines.slice(0, over);
}

function write(nodes: readonly Marked[], depth: number, maxText: number, maxAlike: number, lines: string[]): void {
  const indent = "  ".repeat(Math.min(depth, MAX_INDENT));
  const kindOf = ({ mark, role }: Marked) => (mark ? `${mark} ${role}` : role);
  const [totals, seen, folded] = [new Map<string, number>(), new Map<string, number>(), new Map<string, number>()];
  const endFold = () => {
    const counts = Array.from(folded, ([kind, count]) => `${count} more ${kind}`);
    if (counts.length > 0) lines.push(`${indent}… ${counts.join(", ")}`);
    folded.clear();
  };
  for (const node of nodes) count(totals, kindOf(node));
  for (const node of nodes) {
    const kind = kindOf(node);
    const place = count(seen, kind);
    if (place > maxAlike && place <= totals.get(kind)! - KEPT_AT_END) {
      count(folded, kind);
      continue;
    }
    endFold();
    lines.push(`${indent}${node.mark ? `${node.mark} ` : ""}${lineOf(node, maxText)}`);
    write(node.children, depth + 1, maxText, maxAlike, lines);
  }
  endFold();
}

function count(counts: Map<string, number>, key: string): number {
  const next = (counts.get(key) ?? 0) + 1;
  counts.set(key, next);
  return next;
}
