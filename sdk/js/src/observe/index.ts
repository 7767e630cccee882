import { offerBuiltins } from "#builtin";
import type { CoreApi } from "../core/api";
import type { Client } from "../core/client";
import type { Appduct } from "../types";
import { Observer, type DevServer, type Platform } from "./observer";

export interface ObservingApi extends CoreApi, Pick<Appduct, "observe"> {
  readonly useDevServer: (devServer: DevServer) => void;
}

/** `reload` must see to it that this run begins no more calls. */
export function withObserve(api: CoreApi, client: Client, platform: Platform, reload?: () => void): ObservingApi {
  const observer = new Observer(client, platform);
  return {
    ...api,
    useDevServer: (devServer) => observer.useDevServer(devServer),
    observe() {
      observer.start();
      offerBuiltins(observer);
      if (!reload || client.tools.find("reload")) return;
      const description = "Reload the app, which loses its state in memory. The next call reaches the new run.";
      api.registerTool({ name: "reload", description, handler: () => (reload(), { reloading: true }) });
    },
  };
}
