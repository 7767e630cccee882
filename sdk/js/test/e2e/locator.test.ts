import { chmodSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Locator } from "../../src/node/locator";
import { APPDUCT, runChild } from "../support/child";

let root: string, project: string, state: string;
const appduct = (...args: string[]) => runChild(APPDUCT, [...args, "--state-dir", state]);
const configure = (config: object) =>
  writeFileSync(join(state, "config.json"), JSON.stringify({ wssPort: 0, wssHost: "127.0.0.1", ...config }));

function installCommand(bin: string) {
  mkdirSync(bin, { recursive: true });
  symlinkSync(APPDUCT, join(bin, "appduct"));
}

beforeEach(() => {
  root = mkdtempSync(join(tmpdir(), "appduct-js-"));
  [project, state] = [join(root, "apps/shop"), join(root, "state")];
  mkdirSync(state, { mode: 0o700 });
  configure({});
  vi.stubEnv("PATH", join(root, "bin"));
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await appduct("daemon", "stop");
    rmSync(root, { recursive: true });
  });
});

test.each(["bin", "apps/shop/.venv/bin", ".venv/bin"])("the command in %s starts a daemon, once", async (bin) => {
  const locator = new Locator(project, state);
  const app = { project, name: "shop" };
  await expect(locator.link(app)).rejects.toThrow("Install it with");
  installCommand(join(root, bin));
  const links = await Promise.all([locator.link(app), locator.link(app)]);
  expect(links).toMatchObject(Array(2).fill({ address: [127, 0, 0, 1], pin: expect.stringMatching(/^sha256/) }));
  await appduct("daemon", "stop");
  await expect(locator.link(app)).rejects.toThrow("No daemon is running");
});

test("under APPDUCT=off no app gets a link, so a relay carries none", async () => {
  installCommand(join(root, "bin"));
  vi.stubEnv("APPDUCT", "off");
  await expect(new Locator(project, state).link({ project, name: "shop" })).rejects.toThrow("APPDUCT=off");
});

test("a daemon is found after its socketPath was edited, and its errors keep their type", async () => {
  await appduct("daemon", "start");
  configure({ socketPath: "other.sock" });
  const control = await new Locator(project, state).connect();
  await expect(control.request("sessions.describe", {})).rejects.toMatchObject({ type: "no_session" });
  await control.request("daemon.shutdown", {});
  await expect.poll(() => control.request("daemon.hello", {}).catch(String)).toContain("closed the connection");
});

test.each([
  ["can be written by other users", () => chmodSync(state, 0o777)],
  ["is not valid JSON", () => writeFileSync(join(state, "config.json"), "{")],
  ["over the socket path limit", () => configure({ socketPath: "x".repeat(200) })],
  ["No daemon is running", () => configure({ autoSpawn: false })],
  ["No daemon is running at .*foreign", () => vi.stubEnv("APPDUCT_SOCKET", join(root, "foreign.sock"))],
  ["daemon start` failed.*wssPort", () => configure({ wssPort: "high" })],
])("no daemon is started, and the error says: %s", async (message, spoil) => {
  installCommand(join(root, "bin"));
  spoil();
  await expect(new Locator(project, state).connect()).rejects.toThrow(new RegExp(message));
});
