import { spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { afterAll, onTestFinished } from "vitest";

// Vitest sets NODE_ENV, and an outer make passes its LINK down in MAKEFLAGS.
const cleanEnv = { ...process.env, NODE_ENV: undefined, MAKEFLAGS: undefined, LINK: undefined };

export const APPDUCT = process.env.APPDUCT ?? `${process.cwd()}/../../.venv/bin/appduct`;

/** Takes what must be undone. `onTestFinished` is one. */
export type CleanUp = (undo: () => Promise<void> | void) => void;

/** For what a whole file of tests shares. Call it outside a test. */
export function cleanUpAfterAll(): CleanUp {
  const steps: Parameters<CleanUp>[0][] = [];
  afterAll(async () => {
    for (const undo of steps.reverse()) await undo();
  });
  return (undo) => void steps.push(undo);
}

/** Starts a process that is stopped when the test ends. */
export function startChild(
  command: string,
  args: string[],
  { env, cwd, cleanUp = onTestFinished }: SpawnOptions & { cleanUp?: CleanUp } = {},
) {
  const child = spawn(command, args, { cwd, env: { ...cleanEnv, ...env } });
  const exited = once(child, "close").then(([code]) => code as number | null);
  const handle = {
    stdout: "",
    stderr: "",
    stdin: child.stdin,
    exited,
    signal: () => child.signalCode,
    stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      return exited;
    },
  };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (handle.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (handle.stderr += text));
  cleanUp(async () => void (await handle.stop()));
  return handle;
}

export async function runChild(...args: Parameters<typeof startChild>) {
  const child = startChild(...args);
  const code = await child.exited;
  return { code, stdout: child.stdout, stderr: child.stderr };
}
