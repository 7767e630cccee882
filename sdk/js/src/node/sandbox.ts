import { accessSync, constants } from "node:fs";

export const SANDBOXED =
  "A sandbox keeps this process from the daemon's socket. An agent can use the MCP server, `appduct mcp`, " +
  "which its host runs outside the sandbox. Or allow Unix sockets in the sandbox's settings.";

/** Whether a connection's error `code` is a refusal that the socket's own permissions do not explain. */
export function isSandboxed(path: string, code: string): boolean {
  if (code !== "EACCES") return code === "EPERM" || code === "EAFNOSUPPORT";
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch (thrown) {
    return (thrown as NodeJS.ErrnoException).code === "ENOENT";
  }
}
