import { expect, onTestFailed, test, vi } from "vitest";
import { startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { expectClean, expectOneSession, expectOneSessionAllDay, open, sessions } from "../support/dev-pages";
import {
  expectBuildError,
  expectEveryFaultOfAPage,
  expectFaultsLocated,
  expectTool,
  serveFaulty,
} from "../support/faults";
import { expectDeletionsFollowed, expectModulesSettled, expectSwitchedOff, expectToolsFile } from "../support/plugins";
import { Project, type Command } from "../support/project";

vi.setConfig({ testTimeout: 600_000 });

const project = new Project("expo");
const expo: Command = (port) => ["expo", "start", "--localhost", "--port", port, "--max-workers", "1"];

test("a page of the web target stays one session", () =>
  expectOneSessionAllDay(project, expo, "expo-shop", { observesItself: false }));

test("the Android bundle connects at launch, and stays one session", async () => {
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, expo);
  const headers = { "expo-platform": "android", accept: "application/expo+json" };
  const { launchAsset } = await (await fetch(server.origin, { headers })).json();
  const launch = async () => {
    // Bundling first keeps it out of the waits below.
    await (await fetch(launchAsset.url)).text();
    return startChild(process.execPath, ["test/support/android.cjs", launchAsset.url]);
  };
  const phone = await launch();
  await expect
    .poll(() => daemon.call("log_in", { user: "ada" }).catch(() => phone.stdout + phone.stderr))
    .toBe("ada:SECRET_PASSWORD");
  const [{ sessionId }] = await sessions(daemon);
  await server.restart();
  await expectOneSession(daemon, { sessionId, alias: "pixel-8", device: { os: "Android 16" }, run: 1 });

  // Now nothing that runs at launch uses the SDK.
  await phone.stop("SIGKILL");
  project.edit("index.js", 'import "./tools";', "");
  await expect.poll(async () => (await (await fetch(launchAsset.url)).text()).includes("SECRET_PASSWORD")).toBe(false);
  await launch();
  await expectOneSession(daemon, { sessionId, run: 2 });
  await expect.poll(() => daemon.call("screen").catch(String)).toEqual({ outline: ["heading edition 1"] });
  await expect(daemon.call("log_in")).rejects.toThrow("tool_not_found");
});

test("the Android bundle loads the file for tools", async () => {
  project.add({
    "appduct.tools.js": 'require("appduct").registerTool({ name: "a", description: "A.", handler: () => 7 });',
  });
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, expo);
  const headers = { "expo-platform": "android", accept: "application/expo+json" };
  const { launchAsset } = await (await fetch(server.origin, { headers })).json();
  await (await fetch(launchAsset.url)).text();
  startChild(process.execPath, ["test/support/android.cjs", launchAsset.url]);
  await expect.poll(() => daemon.call("a").catch(String)).toBe(7);
});

test("an export holds no tool, and doctor names its platform", async () => {
  await project.run("expo", "export", "--platform", "android", "--max-workers", "1");
  expect(await expectClean(project, "dist")).toMatchObject({ platform: "android", format: "expo-export" });
  await project.run("expo", "export", "--platform", "web", "--max-workers", "1");
  expect(await expectClean(project, "dist")).toMatchObject({ platform: "web" });
});

test("every fault of a page is logged at its source line", () => expectEveryFaultOfAPage(project, expo));

test("the Android bundle's faults are logged at their source lines, and it reloads", async () => {
  // Expo's own fetch needs its native module.
  const { daemon, server, api } = await serveFaulty(project, expo, { EXPO_PUBLIC_USE_RN_FETCH: "1" });
  const headers = { "expo-platform": "android", accept: "application/expo+json" };
  const { launchAsset } = await (await fetch(server.origin, { headers })).json();
  await (await fetch(launchAsset.url)).text();
  const launch = () => startChild(process.execPath, ["test/support/android.cjs", launchAsset.url]);
  const phone = launch();
  onTestFailed(() => console.log(phone.stdout, phone.stderr));
  await expectTool(daemon, "checkout");
  await expectFaultsLocated(daemon, api);

  await daemon.call("reload");
  const held = daemon.request("tools.call", { name: "store_user", args: { path: "name" }, timeoutMs: 300_000 });
  expect(await phone.exited).toBe(0);
  launch();
  expect([(await held).result, await daemon.request("sessions.list")]).toMatchObject([{ name: "ada" }, [{ run: 2 }]]);
  await expectBuildError(daemon, project);
});

test("the file for tools is loaded, through its edits", () => expectToolsFile(project, expo));

test("a hot update withdraws what it deletes", () => expectDeletionsFollowed(project, expo));

test("with no start-up modules, Metro serves and the terminal names the relay", async () => {
  project.edit(
    "metro.config.js",
    "module.exports",
    "delete config.serializer.getModulesRunBeforeMainModule;\nmodule.exports",
  );
  const server = await project.serve(await Daemon.start(), expo);
  await (await open(server.origin)).getByText("edition 1").waitFor();
  expect(server.output()).toMatch(/getModulesRunBeforeMainModule.*appduct relay/);
});

test("APPDUCT=off adds nothing to the dev server", () => expectSwitchedOff(project, expo));

test("an export drops a module that only tools import, or stops", () =>
  expectModulesSettled(project, ["expo", "export", "--platform", "web", "--max-workers", "1"], "dist"));
