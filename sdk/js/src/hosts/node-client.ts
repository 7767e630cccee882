import { Client } from "../core/client";
import type { Validator } from "../core/host";
import { clock, leaveOnExit } from "./node-life";
import { nodeTransport } from "./node-socket";
import { standardHost } from "./standard";

export function createClient(development: boolean): Client {
  const device = { model: "Node", os: `${process.platform} (Node ${process.versions.node})` };
  const client = new Client({
    ...standardHost,
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    loadValidator: () => require("../validator") as Validator,
    development,
    isComputer: true,
    device,
    clock,
    transport: nodeTransport,
  });
  leaveOnExit(client);
  return client;
}
