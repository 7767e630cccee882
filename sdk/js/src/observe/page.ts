import { LINK_IN_FRAGMENT } from "../core/link";
import { watchConsole } from "./console";
import { watchContentPolicy } from "./csp";
import { safely } from "./hooks";
import type { Observer, Platform } from "./observer";
import { PAGE_PROXIES } from "./page-proxies";
import { watchRequests } from "./requests";
import { mapBySourceMaps } from "./source-maps";
import { createTaskQueue } from "./tasks";

/** How React says, on the console, that an error was thrown in rendering. */
const REACT_REPORT = /^(?:An|The above) error occurred in (?:the <(.+?)> component|one of your)/;

function watchErrors(observer: Observer): void {
  // React reports an error that no boundary caught as an uncaught one, and only then says that it was rendering.
  let unexplained: ErrorEvent | undefined;

  function recordUnexplained(): void {
    if (!unexplained) return;
    const { error, message, filename, lineno, colno } = unexplained as Omit<ErrorEvent, "error"> & { error: unknown };
    unexplained = undefined;
    observer.recordError("error.uncaught", error ?? message, { place: [`at ${filename}:${lineno}:${colno}`] });
  }

  function onError(event: Event): void {
    if (event instanceof ErrorEvent) {
      recordUnexplained();
      if (observer.isEcho(event.error)) return;
      unexplained = event;
      return queueMicrotask(recordUnexplained);
    }
    const { localName, src, href } = event.target as Partial<HTMLScriptElement & HTMLLinkElement>;
    const url = src || href;
    if (typeof url !== "string" || url.startsWith("data:")) return;
    observer.record({ name: "request", level: "error", message: `GET ${url} failed, for <${localName}>` });
  }

  // An element's failure to load does not bubble.
  addEventListener("error", (event) => void safely(() => onError(event)), true);
  addEventListener("unhandledrejection", ({ reason }) => observer.recordError("error.rejection", reason));
  observer.recognizers.push((args) => {
    const report = args.map((arg) => typeof arg === "string" && REACT_REPORT.exec(arg)).find(Boolean);
    if (!report) return false;
    const thrown: unknown = observer.errorAmong(args) ?? unexplained?.error;
    if (thrown === undefined) return false;
    if (thrown === unexplained?.error) unexplained = undefined;
    observer.recordRenderError(thrown, report[1]);
    return true;
  });
}

function watchAddress(observer: Observer): void {
  let latest: string | undefined;
  function record(how: string): void {
    // A link holds a token.
    const address = (location.pathname + location.search + location.hash).replace(LINK_IN_FRAGMENT, "");
    if (address !== latest) observer.record({ name: "navigation", level: "info", message: `${how} ${address}` });
    latest = address;
  }
  // Without the Navigation API only a patch of `history` would show a router's moves, and routers look for those.
  const { navigation } = window as { navigation?: EventTarget };
  (navigation ?? window).addEventListener(navigation ? "currententrychange" : "popstate", () => record("Went to"));
  record("Loaded");
}

export function pagePlatform(): Platform {
  const inNextTask = createTaskQueue();
  return {
    // The task that reports rejections is queued when this one ends, and so behind the first of these.
    afterRejections: (run) => inNextTask(() => inNextTask(run)),
    proxies: PAGE_PROXIES,
    createMapper: mapBySourceMaps,
    watch(observer) {
      observer.logs.batchesBursts = true;
      watchConsole(observer);
      watchRequests(observer);
      watchErrors(observer);
      watchContentPolicy(observer);
      if (typeof history === "object") watchAddress(observer);
    },
  };
}
