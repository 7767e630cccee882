// React Native sets up this same polyfill, which bare Hermes lacks.
import { AbortController } from "abort-controller/dist/abort-controller";
import "./hermes-url";
import { cases } from "./cases";

declare function print(line: string): void;

async function runAll(): Promise<void> {
  for (const { name, run } of cases) {
    try {
      await run();
      print(`ok ${name}`);
    } catch (error) {
      print(`failed ${name}: ${(error as Error).message}`);
    }
  }
}

Object.assign(globalThis, { AbortController });
void runAll();
