import type { Observer } from "../../observe/observer";
import { offer } from "../offer";
import type { ScreenWork } from "../screen-work";

export function offerBuiltins(observer: Observer): void {
  // A worker has no screen.
  if (typeof document === "undefined") return offer(observer);
  let work: ScreenWork | undefined;
  offer(observer, async () => {
    const { workOnPage } = await import("./driver");
    return (work ??= workOnPage(observer.pending));
  });
}
