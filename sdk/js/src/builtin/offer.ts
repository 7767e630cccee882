import { describeTool } from "../core/descriptors";
import { safely } from "../observe/hooks";
import type { Observer } from "../observe/observer";
import { actTool } from "./act";
import { evaluateTool } from "./evaluate";
import { mockTool } from "./mock";
import { requestsTool } from "./requests";
import { screenTool } from "./screen";
import type { App, Builtin } from "./tool";

// prettier-ignore
const BUILTINS: Builtin[] = [
  screenTool,
  actTool,
  requestsTool,
  mockTool,
  evaluateTool,
];

const served = new WeakSet<Observer>();

/** Offers each built-in tool for as long as the app has none of that name. */
export function offer(observer: Observer, loadScreen?: App["loadScreen"]): void {
  if (served.has(observer)) return;
  served.add(observer);
  const app: App = { observer, notes: [], loadScreen };
  for (const create of BUILTINS) {
    const tool = create(app);
    if (!tool) continue;
    const definition = { ...tool, isRedacted: true, isBuiltin: true };
    const descriptor = describeTool(tool, { builtin: true });
    // The app's own tools may have filled the registry.
    safely(() => observer.client.tools.putDefault({ owner: definition, descriptor, definition }));
  }
}
