import { getState } from "appduct";
import { sharedApi } from "../core/shared";
import type { ObservingApi } from "../observe";
import type { DevServer } from "../observe/observer";
import { PROJECT_MODEL, RELAY_PATH } from "../relay/route";
import { afterPageScripts, loadTools, type ToolsFiles } from "./tools-file";

/**
 * Hands the relay's address, and what is known of its server, to the live SDK. `url` is http or https, and ends in `/`.
 * It connects once `loading` is done, so that the first call finds the tools.
 */
export function dial(
  url: string,
  observe: boolean,
  devServer: DevServer,
  loading?: Promise<void>,
  model?: string,
): void {
  // A call, since Metro's inlineRequires loads a module only when it is used.
  const api = getState() === "inert" ? undefined : sharedApi<ObservingApi>();
  api?.useDevServer(devServer);
  if (observe) api?.observe();
  const connect = () => api?.connectThroughRelay(url.replace(/^http/, "ws") + RELAY_PATH, model);
  if (loading) void loading.then(connect);
  else connect();
}

/** The same for the server that a page came from. `base` is the path that the app is served under, or a whole URL. */
export function dialFromPage(base: string, observe: boolean, devServer: DevServer, tools: ToolsFiles = {}): void {
  if (typeof document === "undefined" || !/^https?:$/.test(location.protocol)) return;
  const loading = Object.keys(tools).length > 0 ? afterPageScripts().then(() => loadTools(tools)) : undefined;
  dial(new URL(base.replace(/\/?$/, "/"), location.origin).href, observe, devServer, loading, PROJECT_MODEL);
}
