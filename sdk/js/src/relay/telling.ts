import { printable } from "../core/text";

const MAX_LINES = 100;

/** Gives `log` each line once. Apps try again every few seconds, and each would repeat it. */
export function tellOnce(log: (line: string) => void): (line: string) => void {
  const told = new Set<string>();
  return (line) => {
    if (told.has(line) || told.size === MAX_LINES) return;
    told.add(line);
    log(`[appduct] ${printable(line)}`);
  };
}
