import { createApi } from "../core/api";
import { Client } from "../core/client";
import type { Appduct } from "../types";
import { nodeTransport } from "./node-socket";
import { standardHost } from "./standard";

export function start(development: boolean): Appduct {
  const device = { model: "Node", os: `${process.platform} (Node ${process.versions.node})` };
  return createApi(new Client({ ...standardHost, development, device, transport: nodeTransport }));
}
