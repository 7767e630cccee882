import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { beforeAll, expect, inject, test, vi } from "vitest";
import { cases } from "../conformance/cases";
import { APPDUCT, runChild } from "../support/child";
import { writeBabelConfig } from "../support/native-babel";
import { isQuick } from "../support/quick";

vi.setConfig({ testTimeout: 900_000 });

const projectDir = inject("projectDir");
const BINARIES = process.platform === "darwin" ? "osx-bin" : "linux64-bin";
const HERMES = resolve("node_modules/hermes-engine-cli", BINARIES, "hermes");
// The compiler that React Native's own release builds use.
const HERMESC = resolve("node_modules/hermes-compiler/hermesc", BINARIES, "hermesc");

beforeAll(() => writeBabelConfig(projectDir));

async function succeed(command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await runChild(command, args);
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

async function metro(root: string, entry: string, mode: string): Promise<string> {
  const out = join(projectDir, "..", `${mode}.bundle`);
  await succeed(process.execPath, "test/support/metro.cjs", root, entry, out, mode);
  return out;
}

async function doctorFindsSdk(artifact: string): Promise<boolean> {
  return JSON.parse(await succeed(APPDUCT, "doctor", artifact, "--json")).data.present;
}

/** An archive laid out like an Android app, around a bundle. */
async function apkAround(bundle: string): Promise<string> {
  const script = `
import sys, zipfile
with zipfile.ZipFile(sys.argv[2], "w", zipfile.ZIP_DEFLATED) as apk:
    apk.writestr("AndroidManifest.xml", b"\\x03\\x00\\x08\\x00")
    apk.writestr("classes.dex", b"dex\\n035\\x00")
    apk.write(sys.argv[1], "assets/index.android.bundle")`;
  await succeed("python3", "-c", script, bundle, `${bundle}.apk`);
  return `${bundle}.apk`;
}

test.each([
  ["development", true],
  ["production", false],
  ["opted-in", true],
])("Metro bundles the sample for %s, and doctor says whether it is live (%s)", async (mode, live) => {
  const bundle = await metro(projectDir, "sample/react-native.ts", mode);
  const text = readFileSync(bundle, "utf8");
  expect(text.includes("checkout_completed")).toBe(true);
  // React Native has a WebSocket of its own, so these stand for the SDK's use of it.
  for (const word of ["session_claim", "resume_token", "canPin"]) expect(text.includes(word), word).toBe(live);
  // These stand for the built-in tools and their driver, which no opt-in brings into a release.
  for (const word of ["See the screen", "RNSScreenStackHeaderConfig"]) {
    expect(text.includes(word), word).toBe(mode === "development");
  }

  const artifacts = [bundle];
  if (mode !== "development") {
    await succeed(HERMESC, "-O", "-w", "-emit-binary", "-out", `${bundle}.hbc`, bundle);
    artifacts.push(`${bundle}.hbc`, await apkAround(`${bundle}.hbc`));
  }
  for (const artifact of artifacts) expect(await doctorFindsSdk(artifact), artifact).toBe(live);
});

test.skipIf(isQuick).each([
  ["development", { tools: true, dials: true }],
  ["production", { tools: false, dials: false }],
])("with the plugin in a bare app's config, a bundle for %s has %j", async (mode, wanted) => {
  const text = readFileSync(await metro(projectDir, "sample/react-native.ts", `${mode}+plugin`), "utf8");
  const preludeId = /\},(\d+),\[[\d,]*\],"[^"]*native-prelude.js"/.exec(text)?.[1];
  expect({ tools: text.includes("paid for"), dials: text.includes(`\n__r(${preludeId});`) }).toEqual(wanted);
});

test("Hermes runs the core against every vector and scenario", async () => {
  const bundle = await metro(resolve("."), "test/conformance/hermes-entry.ts", "bare");
  const output = await succeed(HERMES, "-w", bundle);
  expect(output.trim().split("\n")).toEqual(cases.map(({ name }) => `ok ${name}`));
});

test("Hermes evaluates code, or says that it cannot", async () => {
  const bundle = await metro(resolve("."), "test/support/hermes-evaluate.ts", "bare");
  expect(await succeed(HERMES, "-w", bundle)).toBe('{"a":1}\n4\n3\n');
  expect(await succeed(HERMES, "-w", "-enable-eval=false", bundle)).toMatch(/^This build of Hermes cannot run code/);
});
