import type { NodePath } from "@babel/traverse";

/** A stretch of the source, and the code that takes its place: `open` where it starts, and `close` where it ends. */
export interface Cut {
  readonly start: number;
  readonly end: number;
  readonly open: string;
  readonly close: string;
}

export function cutOf({ node }: NodePath, open: string, close = ""): Cut {
  return { start: node.start!, end: node.end!, open, close };
}

/** The brackets span the same lines as the value, since no line may start with TypeScript's `as` or `!`. */
export function cutValue(value: NodePath): Cut {
  return cutOf(value, "(0", ")");
}

/** Cuts all of `whole` but `parts`, which are left as a list between `open` and `close`. */
export function cutAround(whole: NodePath, parts: NodePath[], open: string, close: string): Cut[] {
  const starts = [whole.node.start!, ...parts.map(({ node }) => node.end!)];
  const ends = [...parts.map(({ node }) => node.start!), whole.node.end!];
  return starts.map((start, index) => ({
    start,
    end: ends[index]!,
    open: index === 0 ? open : ",",
    close: index === parts.length ? close : "",
  }));
}

/** Pads each replacement to the lines and columns of what it replaces. A cut inside another has no effect. */
export function applyCuts(source: string, cuts: Cut[]): string {
  let result = "";
  let copied = 0;
  for (const { start, end, open, close } of [...cuts].sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start < copied) continue;
    const blank = source.slice(start, end).replace(/[^\r\n]/g, " ");
    const opened = blank.replace(/^ */, (line) => open.padEnd(line.length));
    const room = opened.endsWith(" ".repeat(close.length)) ? close.length : 0;
    result += source.slice(copied, start) + opened.slice(0, opened.length - room) + close;
    copied = end;
  }
  return result + source.slice(copied);
}
