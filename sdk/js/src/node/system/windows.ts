import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { dialLoopback, refusal } from "./loopback";
import type { System } from "./system";

const PROJECT_FILES = ["package.json", "pyproject.toml"];

/** The text of a running daemon's `daemon.sock`. A killed one leaves that behind, and anyone may have its port. */
function liveEndpoint(path: string): string | undefined {
  try {
    closeSync(openSync(join(dirname(path), "daemon.lock"), "r"));
    return undefined;
  } catch (thrown) {
    if ((thrown as NodeJS.ErrnoException).code !== "EBUSY") throw thrown;
  }
  return readFileSync(path, "utf8");
}

export const windows: System = {
  longestSocketPath: Infinity,
  async dial(path, manner) {
    const endpoint = liveEndpoint(path);
    if (endpoint === undefined) throw refusal();
    function hasHungUp(): boolean {
      try {
        return liveEndpoint(path) !== endpoint;
      } catch {
        return true;
      }
    }
    return { socket: await dialLoopback(endpoint, manner), hasHungUp };
  },
  // Node cannot read a file's owner or access list here. The daemon checks its directory, and makes it private.
  isAnotherUsers: () => false,
  canOthersWrite: () => false,
  virtualEnvPrograms(dir, project) {
    // Any user may make a folder at the root of a drive.
    const isWorkspace = dir !== dirname(dir) && PROJECT_FILES.some((name) => existsSync(join(dir, name)));
    return dir === project || isWorkspace ? join(dir, ".venv", "Scripts") : undefined;
  },
  command: "appduct.exe",
  mayRun: () => true,
};
