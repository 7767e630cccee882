import { sep } from "node:path";
import { setImmediate } from "node:timers";
import { inspect, types } from "node:util";
import { MAX_TEXT } from "../core/text";
import { watchConsole } from "./console";
import { intercept } from "./hooks";
import { overhearBodies } from "./node-bodies";
import type { Observer, Platform } from "./observer";
import { watchPino } from "./pino";
import { watchRequests } from "./requests";
import { processLogs } from "./server/process-logs";

/** Node's own way of showing a proxy goes straight to its target. */
const showProxy = (proxy: object) =>
  inspect(proxy, { depth: 3, breakLength: Infinity, compact: true, customInspect: false, maxStringLength: MAX_TEXT });

/** Runs `action` once, when the program first listens for unhandled rejections. */
function whenRejectionsAreHeard(action: () => void): void {
  if (process.listenerCount("unhandledRejection") > 0) return action();
  process.on("newListener", function look(event) {
    if (event !== "unhandledRejection") return;
    process.off("newListener", look);
    action();
  });
}

/** A listener for either event would keep alive a process that ought to end, so none is added. */
function watchErrors(observer: Observer): void {
  let isRejectionRecorded = false;
  // One that nobody listens for ends the process, and so reaches the monitor.
  whenRejectionsAreHeard(() =>
    intercept<[string, unknown]>(process, "emit", (original, self, args) => {
      if (args[0] === "unhandledRejection" && process.listenerCount(args[0]) > 0) {
        observer.recordError("error.rejection", args[1]);
        isRejectionRecorded = true;
        process.nextTick(() => (isRejectionRecorded = false));
      }
      return Reflect.apply(original, self, args);
    }),
  );
  process.on("uncaughtExceptionMonitor", (error, origin) => {
    if (origin === "uncaughtException") observer.recordError("error.uncaught", error);
    else if (!isRejectionRecorded) observer.recordError("error.rejection", error);
  });
}

export function nodePlatform(): Platform {
  return {
    get root() {
      return process.cwd() + sep;
    },
    proxies: { mayBeOne: types.isProxy, show: showProxy },
    afterRejections: (run) => void setImmediate(run),
    watch(observer) {
      if (!processLogs().claimHooks(observer)) return;
      // A hook on trace would be a frame of the stack that it prints.
      watchConsole(observer, { except: "trace" });
      watchPino(observer);
      watchRequests(observer, overhearBodies(observer.client.host.clock));
      watchErrors(observer);
      processLogs().requests?.watch();
    },
  };
}
