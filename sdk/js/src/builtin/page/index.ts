import type { Observer } from "../../observe/observer";
import { offer } from "../offer";

export function offerBuiltins(observer: Observer): void {
  offer(observer);
}
