import { format } from "../observe/format";
import type { DevServer } from "../observe/observer";
import { asTheyAre } from "../observe/server/frameworks";
import { parseFrames, type Frame } from "../observe/stacks";

/** Vite's `ssrRewriteStacktrace`. */
export type RewriteStack = (stack: string) => string;

export function viteServer(rewrite: RewriteStack): DevServer {
  function mapFrame(frame: Frame): Frame | undefined {
    // Node has then mapped each stack as it was made.
    if (process.sourceMapsEnabled) return frame;
    const [mapped] = parseFrames([rewrite(`    at f (${frame.file}:${frame.line}:${frame.column})`)]);
    return mapped && { ...mapped, name: frame.name === "eval" ? "" : frame.name };
  }
  return {
    mapFrames: (frames) => new Promise((resolve) => resolve(frames.map(mapFrame))),
    watch(observer) {
      observer.recognizers.push((args, _, level) => {
        const error = observer.errorAmong(args);
        // A framework has Vite map an error before the app's own hook prints it, which leaves `stack` enumerable.
        if (!error || !Object.keys(error).includes("stack")) return false;
        const stack = asTheyAre(observer, observer.stackOf(error));
        observer.record({ name: "console", level, message: format(args), stack });
        return true;
      });
    },
  };
}
