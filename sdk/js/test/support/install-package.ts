import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { TestProject } from "vitest/node";

declare module "vitest" {
  interface ProvidedContext {
    archive: string;
    projectDir: string;
    installedPackages: string[];
  }
}

/** Installs the output of `npm pack` in a new project outside the checkout, which every end-to-end test then uses. */
export default function setup(project: TestProject): () => void {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), "appduct-js-")));
  const dir = join(parent, "app");
  cpSync("sample", join(dir, "sample"), { recursive: true });
  for (const name of ["probe.mjs", "node-probe.mjs", "observed.mjs", "relay-server.cjs"])
    cpSync(`test/support/${name}`, join(dir, name));
  writeFileSync(join(dir, "package.json"), '{ "name": "app", "private": true }');
  const archive = execFileSync("npm", ["pack", "--silent", "--pack-destination", dir], {
    cwd: "../..",
    encoding: "utf8",
  }).trim();
  execFileSync("npm", ["install", "--offline", "--no-audit", "--no-fund", `./${archive}`], { cwd: dir });
  const installed = readdirSync(join(dir, "node_modules")).filter((name) => !name.startsWith("."));
  // The app's own dependencies. `ws` is not among them.
  for (const name of ["zod", "react", "react-native", "vite", "vitest", "@playwright", "pino"]) {
    symlinkSync(resolve("node_modules", name), join(dir, "node_modules", name));
  }
  symlinkSync(resolve("../../node_modules/@types"), join(dir, "node_modules/@types"));
  project.provide("archive", join(dir, archive));
  project.provide("projectDir", dir);
  project.provide("installedPackages", installed);
  return () => rmSync(parent, { recursive: true });
}
