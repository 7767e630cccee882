// Production builds of ordinary apps, with appduct and without.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Daemon } from "../support/daemon";
import { expectClean, open } from "../support/dev-pages";
import { Project } from "../support/project";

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

test("SvelteKit's dev server loads the file for tools", async () => {
  const daemon = await Daemon.start();
  await open((await project.serve(daemon, (port) => ["vite", "--port", port, "--strictPort"])).origin);
  await expect.poll(() => daemon.call("path").catch(String)).toBe("/");
});
