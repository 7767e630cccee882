import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, inject, test } from "vitest";
import { bundle } from "../support/bundle";
import { runChild, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { ORDER_PLACED } from "../support/host-suite";

const cwd = inject("projectDir");
const examples = ["4-reference/javascript-sdk", "2-guides/dev-servers"].flatMap((page) =>
  Array.from(readFileSync(`../../docs/${page}.md`, "utf8").matchAll(/```tsx?\n([^]*?)```/g), (match) => match[1]!),
);

test("the package installs nothing else", () => {
  expect(inject("installedPackages")).toEqual(["appduct"]);
});

test("npm builds it from a git URL, with none of the tests' tools", async () => {
  const [repository, app] = [join(cwd, "../repository"), join(cwd, "../from-git")];
  const inputs = ["package.json", "package-lock.json", ".gitignore", "sdk/js/src", "sdk/js/scripts"];
  for (const path of [...inputs, "sdk/js/package.json", "sdk/js/tsconfig.json", "sdk/js/tsconfig.types.json"]) {
    cpSync(join("../..", path), join(repository, path), { recursive: true });
  }
  const commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm test";
  expect((await runChild("sh", ["-c", commit], { cwd: repository })).code).toBe(0);
  mkdirSync(app);
  writeFileSync(join(app, "package.json"), "{}");
  const args = ["install", "--prefer-offline", "--no-audit", "--no-fund", `git+file://${repository}`];
  const { code, stderr } = await runChild("npm", args, { cwd: app });
  expect(code, stderr).toBe(0);
  const built = (project: string) => readdirSync(join(project, "node_modules/appduct/build/js"), { recursive: true });
  expect(built(app)).toEqual(built(cwd));
  expect(readFileSync("../../package-lock.json", "utf8")).not.toMatch(
    /node_modules\/(vitest|eslint|metro|react-native)"/,
  );
});

test("import and require share one SDK, and the inert entry has the same functions", async () => {
  const script = `
    const required = require("appduct");
    import("appduct").then((imported) => {
      const shared = Object.keys(required).filter((name) => imported[name] === required[name]);
      console.log(shared.join(), typeof require("appduct/react").useAppductTool);
    });`;
  const names =
    "configure,connect,disconnect,exposeStore,getState,log,observe,onError,onStateChange,postEvent,redirectSystemPath,registerEvent,registerTool";
  for (const NODE_ENV of ["development", "production"]) {
    const run = await runChild(process.execPath, ["--eval", script], { cwd, env: { NODE_ENV } });
    expect(run).toEqual({ code: 0, stdout: `${names} function\n`, stderr: "" });
  }
});

test("a Node bundle for production holds no socket code", async () => {
  const define = { "process.env.NODE_ENV": '"production"' };
  expect(await bundle("sample/node.ts", { platform: "node", define })).not.toMatch(/WebSocket|appduct-js-live-core/);
});

test("the examples in the docs compile against the installed types", async () => {
  const files = examples.map((code, index) => {
    writeFileSync(join(cwd, `example${index}.mts`), code);
    return `example${index}.mts`;
  });
  expect(files.length).toBeGreaterThan(3);
  const flags = [
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "node16",
    "--target",
    "es2022",
    "--types",
    "node",
  ];
  expect(await runChild(resolve("node_modules/.bin/tsc"), [...flags, ...files], { cwd })).toMatchObject({
    code: 0,
    stdout: "",
  });
});

test("the first example in the docs works, with the Node one to connect it", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const script = `${examples[0]}\n${examples.find((code) => code.includes("process.env.LINK"))}`;
  const app = startChild(process.execPath, ["--input-type=module", "--eval", script], { cwd, env: { LINK: link.url } });
  await daemon.ready(link.sessionId);
  expect([await daemon.checkOut(), app.stderr]).toMatchObject([ORDER_PLACED, ""]);
});
