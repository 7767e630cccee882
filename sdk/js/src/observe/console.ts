import { frameLines } from "../core/errors";
import type { LogLevel } from "../types";
import { intercept, safely } from "./hooks";
import type { Observer } from "./observer";

const LEVELS: Record<string, LogLevel> = {
  debug: "debug",
  trace: "debug",
  log: "info",
  info: "info",
  dir: "info",
  table: "info",
  warn: "warn",
  error: "error",
  assert: "error",
};

/** Node prints a trace through console.error. */
const NODES_TRACE = /^at console\.trace \(node:/;

function record(observer: Observer, level: LogLevel, args: unknown[], callSite: Error | undefined): void {
  const error = observer.errorAmong(args);
  if (!callSite) return observer.recordValues({ name: "console", level }, args, observer.stackOf(error));
  // The first frame is the hook's own.
  const callers = frameLines(callSite).slice(1);
  if (NODES_TRACE.test(callers[0] ?? "")) {
    const heading = String(args[0]).replace(/\n {4}at [^]*/, "");
    return observer.record({ name: "console", level: "debug", message: heading }, callers);
  }
  if (observer.isEcho(error) || observer.recognizers.some((recognize) => recognize(args, callers, level))) return;
  const own = observer.stackOf(error);
  observer.recordValues({ name: "console", level }, args, own.length > 0 ? own : callers);
}

export function watchConsole(observer: Observer, { except = "" } = {}): void {
  for (const [method, level] of Object.entries(LEVELS)) {
    if (method === except) continue;
    const hasStack = level === "warn" || level === "error" || method === "trace";
    intercept(console, method, (original, self, args) => {
      if (observer.isInsideConsole || (method === "assert" && args[0])) return Reflect.apply(original, self, args);
      observer.isInsideConsole = true;
      try {
        const callSite = hasStack ? new Error() : undefined;
        const shown = method === "assert" ? ["Assertion failed:", ...args.slice(1)] : args;
        // From here, since with a debugger attached each frame under it costs time.
        safely(() => observer.platform.proxies.lookAhead?.(shown));
        safely(() => record(observer, level, shown, callSite));
        return Reflect.apply(original, self, args);
      } finally {
        observer.isInsideConsole = false;
      }
    });
  }
}
