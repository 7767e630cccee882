import { createApi } from "../core/api";
import { Pairing } from "../core/pairing";
import { shareApi } from "../core/shared";
import * as inert from "../inert";
import { isTurnedOff } from "../node/state-dir";
import { withObserve, type ObservingApi } from "../observe";
import { nodePlatform } from "../observe/node";
import { processLogs } from "../observe/server/process-logs";
import type { Appduct } from "../types";
import { createClient } from "./node-client";
import { liveWhileLinked } from "./node-life";
import { localConnector } from "./node-local";

function create(development: boolean): ObservingApi {
  const client = createClient(development);
  processLogs().addApp(client);
  const reviewLife = liveWhileLinked(client);
  const api = createApi(client, new Pairing(client), localConnector(client));
  const connect: Appduct["connect"] = (given) => {
    const active = api.connect(given);
    reviewLife();
    return active;
  };
  return withObserve({ ...api, connect }, client, nodePlatform());
}

export const start = (development: boolean): Appduct => (isTurnedOff() ? inert : shareApi(() => create(development)));
