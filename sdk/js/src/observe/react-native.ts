import { Linking, LogBox } from "react-native";
import { frameLines } from "../core/errors";
import { isAppductLink } from "../core/link";
import { watchConsole } from "./console";
import { intercept, safely } from "./hooks";
import type { Observer, Platform } from "./observer";
import { peek, peekError, READ_AT_ONCE } from "./peek";
import { watchRequests } from "./requests";

/** What React Native adds to an error on its way to the console. */
interface Reported extends Error {
  isComponentError?: boolean;
  componentStack?: string;
}

function watchErrors(observer: Observer): void {
  const theirs = ErrorUtils.getGlobalHandler();
  ErrorUtils.setGlobalHandler((error, isFatal) => {
    observer.recordError("error.uncaught", error);
    theirs(error, isFatal);
  });
  // Hermes has room for one tracker of rejections, which is React Native's. It and React end up here.
  observer.recognizers.push(([first]) => {
    const error: Reported | undefined = observer.errorAmong([first]);
    if (!error) return false;
    if (error.isComponentError) {
      observer.recordRenderError(error, error.componentStack);
    } else if (peekError(error).message.startsWith("Uncaught (in promise")) {
      observer.recordError("error.rejection", peek(error, "cause") ?? error.message);
    } else return false;
    return true;
  });
}

/** Before 0.82, React Native tells only LogBox of a rejection, in a text that follows a heading. */
function watchLogBox(observer: Observer): void {
  type Log = { category?: string; message: { content: string }; stack?: string };
  intercept<[Log]>(LogBox, "addLog", (original, self, args) => {
    safely(() => {
      const [{ category, message, stack = "" }] = args;
      if (category !== "possible_unhandled_promise_rejection") return;
      const text = message.content.replace(/^.*\n/, "");
      const frames = frameLines({ name: "", message: "", stack: stack.replace(text, "") });
      observer.record({ name: "error.rejection", level: "error", message: text }, frames);
    });
    return Reflect.apply(original, self, args);
  });
}

export const nativePlatform: Platform = {
  // React Native's own console reads a proxy as it is logged, so our reading it subscribes nothing more.
  proxies: READ_AT_ONCE,
  watch(observer) {
    watchConsole(observer);
    watchRequests(observer);
    watchErrors(observer);
    watchLogBox(observer);
    Linking.addEventListener("url", ({ url }) => {
      if (!isAppductLink(url)) observer.record({ name: "navigation", level: "info", message: `Opened ${url}` });
    });
  },
};
