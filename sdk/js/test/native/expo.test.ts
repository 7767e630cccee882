import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { beforeAll, describe, expect, test } from "vitest";
import { APPDUCT, runChild, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { Project } from "../support/project";
import { PACKAGE, Phone, PLATFORMS } from "./phone";

const PIN = `sha256/${"A".repeat(43)}=`;
const QA = { scheme: "shop-qa", pins: [PIN], liveInRelease: true };
const INSTALLED = "node_modules/appduct-react-native";
const run = promisify(execFile);

describe("an Expo project with the packed module", () => {
  const project = new Project("expo");
  const read = (file: string) => readFileSync(join(project.dir, file), "utf8");
  let manifest: string;
  beforeAll(async () => {
    const cwd = project.dir;
    const archive = (await run("npm", ["pack", "--silent", PACKAGE], { cwd })).stdout.trim();
    await run("npm", ["install", `./${archive}`, "--prefer-offline", "--ignore-scripts", "--no-audit"], { cwd });
    manifest = read("package.json");
  });

  function configure(options?: object, rest = {}): void {
    const ids = { android: { package: "com.example.shop" }, ios: { bundleIdentifier: "com.example.shop" } };
    const plugins = [options ? ["appduct-react-native", options] : "appduct-react-native"];
    const expo = { name: "Shop", slug: "shop", ...ids, plugins, ...rest };
    writeFileSync(join(project.dir, "app.json"), JSON.stringify({ expo }));
    writeFileSync(join(project.dir, "package.json"), manifest);
  }

  async function prebuild(...flags: string[]) {
    await project.run("expo", "prebuild", "--no-install", ...flags);
    const files = ["android/app/src/main/AndroidManifest.xml", "android/gradle.properties"];
    return [...files, "ios/Shop/Info.plist", "ios/Podfile"].map(read) as [string, string, string, string];
  }

  test("prebuild writes the scheme, the pins and the opt-in, and the next one takes the opt-in back", async () => {
    // The second key makes iOS ignore the first, so the daemon still needs its own.
    const NSAppTransportSecurity = { NSAllowsArbitraryLoads: true, NSAllowsArbitraryLoadsForMedia: false };
    const ios = { bundleIdentifier: "com.example.shop", infoPlist: { NSAppTransportSecurity } };
    configure(QA, { scheme: "shop", ios });
    const [manifest, properties, plist, podfile] = await prebuild();
    for (const scheme of ["shop", "shop-qa"]) {
      expect(manifest).toContain(`<data android:scheme="${scheme}"/>`);
      expect(plist).toContain(`<string>${scheme}</string>`);
    }
    expect(manifest).toContain(`<meta-data android:name="appduct.pins" android:value="${PIN}"/>`);
    expect(properties).toMatch(/^appduct.liveInRelease=true$/m);
    expect(plist.replace(/\s/g, "")).toContain(`<key>AppductPins</key><array><string>${PIN}</string></array>`);
    expect(plist).toMatch(/NSAllowsLocalNetworking<\/key>\s*<true\/>/);
    expect(plist).toContain("NSLocalNetworkUsageDescription");
    expect(podfile).toMatch(/^ENV\['APPDUCT_LIVE_IN_RELEASE'\] = '1'$/m);

    // A checkout on Windows may have changed the line ends.
    writeFileSync(join(project.dir, "ios/Podfile"), podfile.replaceAll("\n", "\r\n"));
    const infoPlist = { NSAppTransportSecurity: { NSAllowsArbitraryLoads: true } };
    configure({ scheme: "shop-dev" }, { ios: { bundleIdentifier: "com.example.shop", infoPlist } });
    const store = await prebuild("--no-clean");
    expect(store.join()).not.toMatch(/liveInRelease|LIVE_IN_RELEASE|sha256|NSAllowsLocalNetworking/);
    expect(manifest).not.toContain("ACCESS_LOCAL_NETWORK");
  });

  test("with no options, prebuild writes what it does without the plugin", async () => {
    configure(undefined, { plugins: [] });
    const without = await prebuild("--clean");
    configure();
    expect(await prebuild("--clean")).toEqual(without);
  });

  test("autolinking finds the module, and the app's codegen gives it to iOS with every method", async () => {
    configure();
    const linked = async (platform: string) => {
      const args = ["react-native-config", "--json", "--platform", platform];
      const { stdout } = await run("node_modules/.bin/expo-modules-autolinking", args, { cwd: project.dir });
      return JSON.parse(stdout).dependencies["appduct-react-native"].platforms[platform];
    };
    expect(await linked("android")).toMatchObject({
      packageImportPath: "import appduct.reactnative.AppductPackage;",
      packageInstance: "new AppductPackage()",
      libraryName: "AppductSpec",
    });
    for (const file of ["android/sdk/live.jar", "ios/Appduct/AppductClient.swift"]) {
      expect(read(`${INSTALLED}/${file}`)).not.toBe("");
    }
    expect(await linked("ios")).toMatchObject({ podspecPath: join(project.dir, INSTALLED, "Appduct.podspec") });

    const codegen = "node_modules/react-native/scripts/generate-codegen-artifacts.js";
    await project.run("node", codegen, "--path", ".", "--targetPlatform", "ios", "--outputPath", "generated");
    const generated = "generated/build/generated/ios/ReactCodegen";
    expect(read(`${generated}/RCTModuleProviders.mm`)).toContain('@"Appduct": @"AppductModule"');
    const signatures = (text: string) => text.replace(/\s+/g, " ").match(/- \([^{;]*[^{; ]/g) ?? [];
    const protocol = /@protocol[^]*?@end/.exec(read(`${generated}/AppductSpec/AppductSpec.h`))![0];
    expect(signatures(protocol)).toContain("- (void)unregisterEvent:(NSString *)name");
    expect(signatures(read(`${INSTALLED}/ios/AppductModule.mm`))).toEqual(expect.arrayContaining(signatures(protocol)));
  });

  test("the plugin has Expo's types, and refuses bad options by name", async () => {
    const strict = ["--allowJs", "--checkJs", "--noEmit", "--strict", "--skipLibCheck", "--module", "node16"];
    writeFileSync(join(project.dir, "plugin.js"), read(`${INSTALLED}/app.plugin.js`));
    await project.run("node", resolve("node_modules/typescript/bin/tsc"), ...strict, "plugin.js");
    const { default: plugin } = await import(join(project.dir, INSTALLED, "app.plugin.js"));
    const refusals = {
      "needs pins": { liveInRelease: true },
      "true or false": { pins: [PIN], liveInRelease: "false" },
      "pins must be": { pins: PIN },
      "scheme must be": { scheme: "shop://" },
      "pin is not one of": { pin: PIN },
    };
    for (const [words, options] of Object.entries(refusals)) {
      expect(() => plugin({ slug: "shop" }, options)).toThrow(words);
    }
  });

  test("a release bundle is inert unless the plugin opts in, which never reaches the web", async () => {
    async function exported(platform: string) {
      await project.run("expo", "export", "--platform", platform, "--max-workers", "1", "--no-minify");
      const { stdout } = await runChild(APPDUCT, ["doctor", join(project.dir, "dist"), "--json"]);
      return { isLive: JSON.parse(stdout).data.present, hasTools: project.read("dist").includes("SECRET_PASSWORD") };
    }
    configure(QA);
    expect(await exported("ios")).toEqual({ isLive: true, hasTools: true });
    expect(await exported("web")).toEqual({ isLive: false, hasTools: false });
    configure({ pins: [PIN] });
    expect(await exported("ios")).toEqual({ isLive: false, hasTools: false });
  }, 600_000);

  test("the dev server pairs each native SDK with no link, through a reload and its own restart", async () => {
    configure();
    const daemon = await Daemon.start();
    const expo = (port: string) => ["expo", "start", "--localhost", "--port", port, "--max-workers", "1"];
    const server = await project.serve(daemon, expo);
    const headers = { "expo-platform": "android", accept: "application/expo+json" };
    const { launchAsset } = await (await fetch(server.origin, { headers })).json();
    await (await fetch(launchAsset.url)).text();

    // The JavaScript side of the module is the same on both platforms, so one bundle serves.
    for (const platform of PLATFORMS) {
      const phone = await Phone.start(platform);
      const load = () => {
        const script = startChild(process.execPath, ["test/support/android.cjs", launchAsset.url, phone.pipe]);
        phone.sendMessagesTo(script.stdin.on("error", () => undefined));
        return script;
      };
      const logIn = () => daemon.call("log_in", { user: "ada" });
      const first = load();
      await expect.poll(() => logIn().catch(() => first.stdout + first.stderr)).toBe("ada:SECRET_PASSWORD");
      const [{ sessionId }] = await daemon.request("sessions.list");
      expect(await daemon.call("native_tool")).toBe("native");

      const reloading = daemon.call("reload");
      await first.exited;
      await phone.unload();
      const second = load();
      await reloading;
      expect(await logIn()).toBe("ada:SECRET_PASSWORD");

      await server.restart();
      await expect.poll(() => logIn().catch(String)).toBe("ada:SECRET_PASSWORD");
      expect(await daemon.request("sessions.list")).toMatchObject([{ sessionId, run: 1 }]);
      await Promise.all([second.stop(), daemon.request("sessions.revoke")]);
      await phone.kill();
    }
  }, 600_000);
});
