// Ordinary apps and their servers, with appduct and without.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { runChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { expectClean, open } from "../support/dev-pages";
import { Project } from "../support/project";
import { expectClickFollowed, servedPaths } from "../support/servers";

vi.setConfig({ testTimeout: 600_000 });

const project = new Project("frameworks");
const build = (mode: string) => ["build", "--config", "pages.config.js", "--mode", mode];

/** What each built page prints, asks for and shows, as it loads and takes a click. */
async function behaviour(): Promise<string[]> {
  const seen: string[] = [];
  for (const framework of ["react", "vue", "svelte"]) {
    const page = await open("about:blank");
    const requests: string[] = [];
    page.on("console", (message) => seen.push(message.text()));
    page.on("pageerror", (error) => seen.push(String(error)));
    page.on("websocket", (socket) => requests.push(socket.url()));
    await page.route("**/*", (route) => {
      const path = new URL(route.request().url()).pathname;
      // A script's name ends in a hash of its text.
      requests.push(`${route.request().method()} ${path.replace(/-[\w-]{8}\.js$/, ".js")}`);
      return route.fulfill(path === "/saved" ? { status: 200 } : { path: join(project.dir, "dist", path) });
    });
    await page.goto(`http://localhost/${framework}/index.html`, { waitUntil: "networkidle" });
    await page.getByRole("button").click();
    seen.push(await page.locator("#root").innerText(), ...requests.sort());
  }
  return seen;
}

test("React, Vue and Svelte apps do the same with tools as with none, and with none the plugin changes no byte", async () => {
  await project.run("vite", ...build("with-appduct"));
  expect(project.read("dist").match(/SECRET_\w+|appduct/g)).toBeNull();
  const withTools = await behaviour();

  for (const file of ["react/main.jsx", "vue/Counter.vue", "svelte/Counter.svelte"]) {
    const path = join(project.dir, file);
    writeFileSync(path, readFileSync(path, "utf8").replace(/.*(appduct|registerTool|postEvent).*/gi, ""));
  }
  await project.run("vite", ...build("plain"));
  const plain = project.read("dist");
  expect(withTools).toEqual(await behaviour());
  expect(withTools.filter((line) => /^(autosave is on|POST \/saved|Count 1)$/.test(line))).toHaveLength(9);
  await project.run("vite", ...build("with-appduct"));
  expect(project.read("dist") === plain).toBe(true);
});

test.each([
  ["vue/Counter.vue", 8],
  ["svelte/Counter.svelte", 7],
])("a build that stops names the line of %s", async (file, line) => {
  project.edit(file, "handler: () => flush(", "handler: withLogin(() => flush(");
  project.edit(file, ") });", ")) });");
  expect(await project.fail("vite", ...build("with-appduct"))).toContain(`${file}:${line}: this handler would ship`);
});

test("SvelteKit's server has the inert SDK, whatever NODE_ENV is", async () => {
  await project.run("vite", "build");
  await expectClean(project, "build");
  const daemon = await Daemon.start();
  const start = (port: string) =>
    `Object.assign(process.env, { HOST: "localhost", PORT: ${port} }); import("./build/index.js")`;
  const server = await project.serve(daemon, (port) => ["node", "--eval", start(port)]);
  expect(await (await fetch(server.origin)).text()).toContain("<p>inert</p>");
});

test("SvelteKit's dev server loads the file for tools, and a click is followed into it and into Express", async () => {
  const daemon = await Daemon.start();
  const api = await project.serve(daemon, (port) => ["node", "--watch", "api/express.js", port]);
  const env = { EXPRESS: api.origin };
  const vite = await project.serve(daemon, (port) => ["vite", "--port", port, "--strictPort"], { env });
  await (await open(`${vite.origin}/checkout`)).getByText("Pay").waitFor({ timeout: 120_000 });
  await expect.poll(() => daemon.call("path").catch(String)).toBe("/checkout");

  const alias = "frameworks-shop-server";
  await expectClickFollowed(project, daemon, { button: "Order", alias: "api", file: "api/express.js" });
  await expectClickFollowed(project, daemon, { button: "Pay", alias, file: "src/routes/api/checkout/+server.js" });
  // SvelteKit prints an error for the missing icon.
  const paths = (await servedPaths(daemon, alias)).filter((path) => path !== "/favicon.ico");
  expect(paths).toEqual(["/checkout", "/express/checkout", "/api/checkout"]);
});

test("SvelteKit's dev server prints and ends as it does alone, and an error that it has mapped is not moved", async () => {
  project.add({
    "src/hooks.server.js": 'export const handleError = ({ error }) => void console.error("Oops", error);',
  });
  const daemon = await Daemon.start();
  async function behaviour(env: object) {
    const vite = await project.serve(daemon, (port) => ["vite", "--port", port, "--strictPort"], { env });
    const response = await fetch(`${vite.origin}/api/checkout`, { method: "POST", body: "{}" });
    await expect.poll(vite.output).toContain("Oops");
    if (!("APPDUCT" in env))
      await expect.poll(() => servedPaths(daemon, "frameworks-shop-server").catch(String)).toEqual(["/api/checkout"]);
    return [
      response.status,
      await response.text(),
      await vite.stop(),
      vite.output().replace(/^[^]*(?=pricing)|\?v=\w+/g, ""),
    ];
  }
  expect(await behaviour({})).toEqual(await behaviour({ APPDUCT: "off" }));
  const { logs } = await daemon.request("logs.since", { selector: "frameworks-shop-server", problems: true });
  const frames = logs.filter(({ message }: any) => message.includes("zip")).map(({ stack }: any) => stack[0]);
  expect(frames).toEqual([expect.stringContaining("price (src/routes/api/checkout/+server.js:4:")]);
});

test("Express and Fastify log each exception once, before its request, and axios its requests", async () => {
  const daemon = await Daemon.start();
  async function run(JOIN?: string) {
    const options = { cwd: project.dir, env: { JOIN, APPDUCT_STATE_DIR: daemon.dir } };
    const { stderr, ...rest } = await runChild(process.execPath, ["api/errors.js"], options);
    // Express takes a path of its own through its router when its channel is listened to.
    return { ...rest, stderr: stderr.replace(/^ +at .*(node_modules|node:).*\n/gm, "") };
  }
  const alone = await run();
  expect(alone.code, alone.stderr).toBe(0);
  expect(await run("1")).toEqual(alone);

  const logs = async (name?: string): Promise<any[]> => (await daemon.request("logs.since", { name })).logs;
  await expect.poll(() => logs("request")).toHaveLength(6);
  const ofServers = (await logs()).filter(
    ({ name, level }) => name !== "request" && (name !== "console" || level !== "info"),
  );
  expect(ofServers.map(({ level, name, message }) => `${level} ${name} ${message.replace(/ \(\d+ ms\)/, "")}`)).toEqual(
    [
      "error error.uncaught Error: printed",
      "error request.served GET /printed 500",
      "error console It failed: Error: logged",
      "error request.served GET /logged 500",
      "error error.uncaught Error: silent",
      "error request.served GET /silent 500",
      "warn error.handled Error: invalid",
      "warn request.served GET /invalid 422",
      "info request.served GET /recovered 200",
      "error error.uncaught Error: fastify",
      "error request.served GET /fastify 500",
    ],
  );
  for (const { stack } of await logs("error.*")) expect(stack[0]).toMatch(/^fail \(api\/errors.js:14:/);
});
