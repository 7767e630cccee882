// Prints what the tool `evaluate` gives in Hermes, for each form of code.
import { evaluateTool } from "../../src/builtin/evaluate";

declare function print(line: string): void;

async function runAll(): Promise<void> {
  const { handler } = evaluateTool(undefined as never)!;
  for (const code of ["({ a: 1 })", "var n = 2; n * n", "var n = await Promise.resolve(3); return n"]) {
    const running = handler({ code } as never, undefined as never) as Promise<unknown>;
    print(await running.then(JSON.stringify, (error: Error) => error.message));
  }
}

void runAll();
