import { createApi } from "../core/api";
import { Client } from "../core/client";
import { Pairing } from "../core/pairing";
import { shareApi } from "../core/shared";
import * as inert from "../inert";
import { isTurnedOff } from "../node/state-dir";
import { withObserve, type ObservingApi } from "../observe";
import { nodePlatform } from "../observe/node";
import type { Appduct } from "../types";
import { clock, leaveOnExit, liveWhileLinked } from "./node-life";
import { localConnector } from "./node-local";
import { nodeTransport } from "./node-socket";
import { standardHost } from "./standard";

function create(development: boolean): ObservingApi {
  const device = { model: "Node", os: `${process.platform} (Node ${process.versions.node})` };
  const client = new Client({
    ...standardHost,
    development,
    isComputer: true,
    device,
    clock,
    transport: nodeTransport,
  });
  leaveOnExit(client);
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
