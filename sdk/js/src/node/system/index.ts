// All that differs between Windows and the other systems. Nothing outside this directory asks which it is on.
import { posix } from "./posix";
import type { System } from "./system";
import { windows } from "./windows";

export const system: System = process.platform === "win32" ? windows : posix;
