// How server frameworks tell of an exception that a handler let through.
import { subscribe } from "node:diagnostics_channel";
import { sep } from "node:path";
import type { LogEntry } from "../../core/logs";
import { safely } from "../hooks";
import type { Observer } from "../observer";
import { describeFrames, parseFrames } from "../stacks";
import type { ServedRequests } from "./served";

const PRINTS_EXCEPTIONS = /node_modules\/(express|connect|koa|vite|@sveltejs\/kit)\//;
/** Next's mark of an error. Its console is behind wrappers, so the caller's frame says nothing. */
const NEXTS_MARK = "⨯";
const FRAME = /^\s+at /;

/** For frames that are at their source lines already, and would be moved by a second mapping. */
export function asTheyAre(observer: Observer, lines: string[]): LogEntry["stack"] {
  return describeFrames(parseFrames(lines), observer.devServer?.root ?? process.cwd() + sep);
}

function recordPrintedStack(observer: Observer, text: string): boolean {
  const lines = text.split("\n");
  const frames = lines.filter((line) => FRAME.test(line));
  if (frames.length === 0) return false;
  // SvelteKit's heading repeats the request.
  const words = lines.filter((line) => !FRAME.test(line) && !/\[\d{3}\] [A-Z]+ \//.test(line));
  const message = words.join("\n").trim();
  observer.record({ name: "error.uncaught", level: "error", message, stack: asTheyAre(observer, frames) });
  return true;
}

export function watchFrameworks(observer: Observer, requests: ServedRequests): void {
  type Failure = { error: unknown; req?: object; request?: { raw: object } };
  for (const channel of ["express.router.request", "fastify.request.handler"]) {
    subscribe(`tracing:${channel}:error`, (message) => {
      const { error, req, request } = message as Failure;
      safely(() => requests.find(req ?? request!.raw)?.exceptions.hold(error));
    });
  }

  observer.recognizers.push((args, [caller = ""]) => {
    const error = observer.errorAmong(args);
    const text = typeof args[0] === "string" ? args[0] : "";
    const exceptions = requests.current?.exceptions;
    const isReport = PRINTS_EXCEPTIONS.test(caller) || text.includes(NEXTS_MARK);
    if (isReport && exceptions?.wasLogged(error ?? text)) return true;
    if (error) exceptions?.noteLogged(error);
    if (!isReport) return false;
    if (!error) return recordPrintedStack(observer, text);
    observer.recordError("error.uncaught", error);
    return true;
  });
}
