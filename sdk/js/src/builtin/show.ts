import type { Driver } from "./driver";
import { keepMatching } from "./outline";
import { heading, print, roomBeside } from "./print";
import { refusal } from "./refusal";
import { lookSafely, secretHider, withoutSecrets } from "./secrets";
import { describeMiss, findAll } from "./target";

export interface Narrowing {
  within?: string;
  find?: string;
}

/** The answer of `screen`. */
export function show(driver: Driver, { within, find }: Narrowing, notes: string[]): object {
  const { url, title, nodes } = lookSafely(driver);
  const part = within ? withoutSecrets(findAll(within, nodes, driver), secretHider(driver)) : nodes;
  if (within && part.length === 0) throw refusal(`The target of within ${describeMiss(within, part, nodes)}.`);
  const fields = { url: heading(url), title: heading(title), notes: notes.length > 0 ? notes.map(heading) : undefined };
  return { ...fields, outline: print(find ? keepMatching(part, find) : part, roomBeside(fields)) };
}
