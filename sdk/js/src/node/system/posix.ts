import { once } from "node:events";
import { statSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import type { System } from "./system";

export const posix: System = {
  longestSocketPath: process.platform === "linux" ? 107 : 103,
  async dial(path) {
    const socket = connect({ path });
    await once(socket, "connect");
    return { socket };
  },
  isAnotherUsers: ({ uid }) => Number(uid) !== process.geteuid?.(),
  canOthersWrite: ({ mode }) => (mode & 0o022) !== 0,
  virtualEnvPrograms(dir) {
    const status = statSync(join(dir, ".venv"), { throwIfNoEntry: false });
    return status && !posix.isAnotherUsers(status) ? join(dir, ".venv", "bin") : undefined;
  },
  command: "appduct",
  mayRun: ({ mode }) => (mode & 0o111) !== 0,
};
