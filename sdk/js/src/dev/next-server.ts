import { intercept, safely } from "../observe/hooks";
import type { DevServer, Observer } from "../observe/observer";
import { askAtOnce, askByFrame } from "./next-frames";

/** Next throws in order to redirect, to show a 404, and to leave a component to the browser. */
const CONTROL_FLOW = /^(NEXT_|BAILOUT_)/;

/** Next prints what a boundary caught through a console that it took before any of the app's code ran. */
function watchRendering(observer: Observer): void {
  type Args = [error: { digest?: string } | undefined, info: { componentStack?: string }];
  const roots = new WeakSet<object>();
  const hook = (globalThis as { __REACT_DEVTOOLS_GLOBAL_HOOK__?: object }).__REACT_DEVTOOLS_GLOBAL_HOOK__ ?? {};
  intercept<[number, object]>(hook, "onCommitFiberRoot", (original, self, args) => {
    const [, root] = args;
    for (const handler of roots.has(root) ? [] : ["onCaughtError", "onUncaughtError"]) {
      intercept<Args>(root, handler, (theirs, owner, [error, info]) => {
        safely(() => CONTROL_FLOW.test(error?.digest ?? "") || observer.recordRenderError(error, info.componentStack));
        return Reflect.apply(theirs, owner, [error, info]);
      });
    }
    roots.add(root);
    return Reflect.apply(original, self, args);
  });
}

export const nextServer = (base: string, asksByFrame: boolean): DevServer => ({
  mapFrames: (frames, observer) => (asksByFrame ? askByFrame(frames, observer, base) : askAtOnce(frames, observer)),
  ownRequests: /^\/__nextjs_|\/_next\/static\//,
  watch(observer) {
    watchRendering(observer);
    // Its hot reloader prints each build error from a function of this name.
    observer.recognizers.push(([text], callSite) => {
      if (typeof text !== "string" || !callSite.some((frame) => /\bhandleErrors\b/.test(frame))) return false;
      observer.record({ name: "error.build", level: "error", message: text });
      return true;
    });
  },
});
