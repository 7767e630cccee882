import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";

// Vitest sets NODE_ENV, and an outer make passes its LINK down in MAKEFLAGS.
const cleanEnv = { ...process.env, NODE_ENV: undefined, MAKEFLAGS: undefined, LINK: undefined };

export const APPDUCT = process.env.APPDUCT ?? `${process.cwd()}/../../.venv/bin/appduct`;

/** Starts a process that is stopped when the test ends. */
export function startChild(command: string, args: string[], { env, cwd }: SpawnOptions = {}) {
  const child = spawn(command, args, { cwd, env: { ...cleanEnv, ...env } });
  const exited = once(child, "close").then(([code]) => code as number | null);
  const handle = {
    stdout: "",
    stderr: "",
    stdin: child.stdin,
    exited,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (handle.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (handle.stderr += text));
  onTestFinished(async () => void (await handle.stop()));
  return handle;
}

export async function runChild(...args: Parameters<typeof startChild>) {
  const child = startChild(...args);
  const code = await child.exited;
  return { code, stdout: child.stdout, stderr: child.stderr };
}
