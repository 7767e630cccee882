import type { Stats } from "node:fs";
import type { Socket } from "node:net";

export interface Dialled {
  socket: Socket;
  /** Whether the daemon has gone, though this process has yet to hear so. Absent where a write would fail, and tell. */
  hasHungUp?: () => boolean;
}

export interface System {
  longestSocketPath: number;
  /** Rejects with the system's error, which is ENOENT or ECONNREFUSED when no daemon is there. */
  dial(path: string, manner: { inBackground: boolean; seconds: number }): Promise<Dialled>;
  isAnotherUsers(status: { uid: number | bigint }): boolean;
  canOthersWrite(status: Stats): boolean;
  /** The folder of programs in this directory's `.venv`, unless another user may have put that there. */
  virtualEnvPrograms(dir: string, project: string): string | undefined;
  /** The name of the file that holds the `appduct` command. */
  command: string;
  mayRun(status: Stats): boolean;
}
