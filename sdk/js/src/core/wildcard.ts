/** In `pattern`, `*` is any run of characters. */
export function matches(pattern: string, name: string): boolean {
  const [head = "", ...middle] = pattern.split("*");
  const tail = middle.pop();
  if (tail === undefined) return name === pattern;
  let end = head.length;
  for (const part of middle) {
    const start = name.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return name.startsWith(head) && name.endsWith(tail) && end <= name.length - tail.length;
}
