import type { Observer } from "../observer";
import { peekError } from "../peek";

/** What was thrown while one request was served. A framework may announce an error, and then print it as well. */
export class Exceptions {
  private readonly held = new Set<unknown>();
  private readonly logged = new Set<Error>();

  /** Whether an announced error matters shows only in the answer, since the app may recover from it. */
  hold(thrown: unknown): void {
    this.held.add(thrown);
  }

  noteLogged(error: Error): void {
    this.logged.add(error);
  }

  /** `report` is an error, or the text of its stack. */
  wasLogged(report: Error | string): boolean {
    if (typeof report !== "string") return this.logged.has(report);
    return [...this.logged].some((error) => report.includes(peekError(error).stack?.split("\n", 1)[0] || "\0"));
  }

  /** With no `status`, the request got no answer. */
  recordHeld(observer: Observer, status = 500): void {
    for (const thrown of this.held) {
      if (status < 400 || this.logged.has(thrown as Error)) continue;
      if (status >= 500) observer.recordError("error.uncaught", thrown);
      else observer.recordValues({ name: "error.handled", level: "warn" }, [thrown], observer.stackOf(thrown));
    }
  }
}
