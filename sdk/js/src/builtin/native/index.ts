import type { Observer } from "../../observe/observer";
import { offer } from "../offer";
import { workWith } from "../screen-work";
import { nativeDriver } from "./driver";

export function offerBuiltins(observer: Observer): void {
  const work = workWith(nativeDriver(observer.pending));
  offer(observer, () => Promise.resolve(work));
}
