import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { ControlError } from "./control-error";
import { system } from "./system";

const expandHome = (path: string) => path.replace(/^~(?=[/\\]|$)/, homedir);

/** Any value but `on` and `off` means nothing here. */
export const isTurnedOff = (): boolean => process.env.APPDUCT === "off";

export function requireTurnedOn(): void {
  if (isTurnedOff()) throw new ControlError("connection_error", "APPDUCT=off is set, so no app connects.");
}

/** Whether someone uses appduct on this machine, as nobody does where a program is only deployed. */
export function isInUse(namedDir?: string): boolean {
  const { APPDUCT, APPDUCT_SOCKET, APPDUCT_STATE_DIR } = process.env;
  if (namedDir || APPDUCT_STATE_DIR || APPDUCT_SOCKET || APPDUCT === "on") return true;
  try {
    return existsSync(new StateDir().path);
  } catch {
    // A container's user may have no home.
    return false;
  }
}

/** Makes the state directory, so that a program which a test starts finds appduct in use. */
export function putInUse(): void {
  if (!isTurnedOff() && !isInUse()) mkdirSync(new StateDir().path, { recursive: true, mode: 0o700 });
}

/** Where the daemon keeps its state, and so where it listens. */
export class StateDir {
  readonly path: string;

  constructor(path?: string) {
    this.path = resolve(expandHome(path || process.env.APPDUCT_STATE_DIR || "~/.appduct"));
  }

  /** The sockets to try in order, and whether a client may start a daemon when none answers. */
  locate(): { sockets: [string, ...string[]]; mayStart: boolean } {
    const foreign = process.env.APPDUCT_SOCKET;
    if (foreign) return { sockets: [checkLength(foreign)], mayStart: false };
    this.check();
    const { socketPath, autoSpawn } = this.config();
    const configured = resolve(this.path, expandHome((typeof socketPath === "string" && socketPath) || "daemon.sock"));
    return { sockets: [checkLength(configured), ...this.lastSocket()], mayStart: autoSpawn !== false };
  }

  /** Refuses a directory in which another user could plant a socket, a key or a policy. */
  private check(): void {
    const refuse = (cause: string) =>
      new ControlError("connection_error", `The state directory ${this.path} ${cause}.`);
    const status = statSync(this.path, { throwIfNoEntry: false });
    if (!status) return;
    if (!status.isDirectory()) throw refuse("is not a directory");
    if (system.isAnotherUsers(status)) {
      throw refuse("belongs to another user. To use their daemon, set APPDUCT_SOCKET");
    }
    if (system.canOthersWrite(status)) throw refuse("can be written by other users. Run `chmod 700` on it");
  }

  private config(): Record<string, unknown> {
    const text = this.read("config.json")?.trim() || "{}";
    try {
      return { ...(JSON.parse(text) as object) };
    } catch (thrown) {
      const cause = (thrown as Error).message;
      throw new ControlError("validation_error", `${join(this.path, "config.json")} is not valid JSON: ${cause}.`);
    }
  }

  /** Where the latest daemon listened, which the config may no longer say. Another user may have that path by now. */
  private lastSocket(): string[] {
    const path = this.read("socket-path");
    // Node keeps the latest plain stat, and after a socket's it follows no link in the program's next import.
    const status = path && statSync(path, { throwIfNoEntry: false, bigint: true });
    return path && status && !system.isAnotherUsers(status) ? [path] : [];
  }

  private read(name: string): string | undefined {
    try {
      return readFileSync(join(this.path, name), "utf8");
    } catch (thrown) {
      const { code } = thrown as NodeJS.ErrnoException;
      if (code === "ENOENT") return undefined;
      throw new ControlError("validation_error", `${join(this.path, name)} cannot be read: ${code}.`);
    }
  }
}

function checkLength(path: string): string {
  if (Buffer.byteLength(path) <= system.longestSocketPath) return path;
  throw new ControlError(
    "connection_error",
    `${path} is over the socket path limit of ${system.longestSocketPath} bytes. ` +
      "Use a shorter state directory, or set `socketPath` in its config.json.",
  );
}
