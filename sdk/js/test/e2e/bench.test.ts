import { join } from "node:path";
import { expect, inject, test } from "vitest";
import { runChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { isQuick } from "../support/quick";

test.skipIf(isQuick)("every benchmark runs at a tiny size", async () => {
  const { dir } = await Daemon.start();
  const installed = join(inject("projectDir"), "node_modules/appduct");
  const { code, stdout, stderr } = await runChild(process.execPath, ["bench/main.mjs", dir, installed, "--tiny"]);
  expect(code, stderr).toBe(0);
  expect(stdout.match(/\d [mµ]s \|$/gm)).toHaveLength(24);
});
