import { expect, test, vi } from "vitest";
import { Daemon } from "../support/daemon";
import {
  answerToHost,
  expectClean,
  expectEdition,
  expectOneSession,
  expectOneSessionAllDay,
  open,
} from "../support/dev-pages";
import { expectEveryFaultOfAPage, expectNothingObserved } from "../support/faults";
import { canMakeMachines, otherMachine } from "../support/other-machine";
import { expectDeletionsFollowed, expectModulesSettled, expectSwitchedOff, expectToolsFile } from "../support/plugins";
import { Project, type Command } from "../support/project";
import { isQuick } from "../support/quick";
import { expectClickFollowed, servedPaths } from "../support/servers";

vi.setConfig({ testTimeout: 600_000 });

const DEV_BUNDLERS = isQuick ? ["--turbopack"] : ["--turbopack", "--webpack"];
const project = new Project("next");
const next: Command = (port) => ["next", "dev", "--hostname", "localhost", "--port", port];

async function expectRouteFollowed(daemon: Daemon, base: string): Promise<void> {
  // Next compiles a route when it is first asked for, which may take longer than an `act` waits.
  await fetch(`${base}/api/checkout`);
  await (await open(`${base}/checkout`)).getByText("Pay").waitFor({ timeout: 120_000 });
  await expectClickFollowed(project, daemon, {
    button: "Pay",
    alias: "next-shop-server",
    file: "app/api/checkout/route.js",
  });
}

test("a click is followed into a route", async () => {
  const daemon = await Daemon.start();
  await expectRouteFollowed(daemon, (await project.serve(daemon, next)).origin);
  expect((await servedPaths(daemon, "next-shop-server")).filter((path) => !path.includes("checkout"))).toEqual([]);
});

test("a page stays one session", () => expectOneSessionAllDay(project, next, "next-shop"));

test("the server is one client of its own, and renders a page that has a tool", async () => {
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, next, { env: { CONNECT_SERVER: "1" } });
  expect(await (await fetch(server.origin)).text()).toContain("<h1>edition 1</h1>");
  await fetch(`${server.origin}/api/order`, { method: "POST" });
  await daemon.request("events.wait", { selector: "api", name: "order_placed", since: 0 });
  await expectOneSession(daemon, { alias: "api" });
  // It calls observe(), and so has the logs in place of the dev server's session.
  await expect.poll(() => servedPaths(daemon, "api")).toContain("/api/order");
  await daemon.request("sessions.wait", { selector: "next-shop-server", mayBeNew: true, timeoutMs: 90_000 });
  expect(await servedPaths(daemon, "next-shop-server")).toEqual([]);
});

test("a link in the fragment wins, and leaves the address bar", async () => {
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, next);
  const link = await daemon.link("web");
  const page = await open(`${server.origin}/cart#appduct=${link.deepLinkPayload}`);
  await expectEdition(daemon, 1);
  await expectOneSession(daemon, { sessionId: link.sessionId });
  await expect.poll(() => page.url()).toBe(`${server.origin}/cart`);
});

test("with webpack, a base path, and run from another directory", async () => {
  project.edit("next.config.mjs", "allowedDev", 'basePath: "/shop", allowedDev');
  const daemon = await Daemon.start();
  const server = await project.serve(daemon, (port) => [...next(port), "--webpack", "app"], { cwd: ".." });
  await expectRouteFollowed(daemon, `${server.origin}/shop`);
  await expectOneSession(daemon, { alias: "next-shop" });
  expect(await answerToHost(server.port, "shop.test")).toContain("403");
  expect(await answerToHost(server.port, "a.b.shop.test")).toBe("1013 peer_not_allowed");
});

test.runIf(canMakeMachines)("another machine waits to be allowed, whatever its headers say", async () => {
  const { here, there, dial } = otherMachine();
  const daemon = await Daemon.start();
  const command: Command = (port) => ["next", "dev", "--hostname", here, "--port", port];
  const server = await project.serve(daemon, command, { host: here });
  await open(server.origin);
  await expectOneSession(daemon, { alias: "next-shop" });
  const headers = { host: "localhost", "x-forwarded-for": "127.0.0.1", "x-forwarded-host": "localhost" };
  expect(await dial(server.port, headers, { run: "1" })).toBe("1013 peer_not_allowed");
  await expect.poll(server.output).toContain(`appduct sessions allow ${there}`);
  await daemon.request("peers.allow", { peer: there });
  expect(await dial(server.port, headers, { run: "1" })).toBe("session_ack");
});

test.each(["--turbopack", "--webpack"])("a build with %s holds no tool", async (bundler) => {
  project.add({
    "pages/api/state.js": 'import { getState } from "appduct";\nexport default (_, to) => to.send(getState());',
  });
  project.edit("next.config.mjs", "allowedDev", 'output: "standalone", allowedDev');
  await project.run("next", "build", bundler);
  expect(project.read(".next/standalone")).not.toContain("appduct-js-live-core");
  await expectClean(project, ".next/static");
  expect(project.read(".next/server").match(/SECRET_[A-Z]+\b/g)).toBeNull();
});

test.each(DEV_BUNDLERS)("with %s, every fault of a page is logged at its source line", (bundler) =>
  expectEveryFaultOfAPage(project, (port) => [...next(port), bundler]),
);

test("observe: false records nothing", async () => {
  project.edit("next.config.mjs", "});", "}, { observe: false });");
  await expectNothingObserved(project, next);
});

test.each(DEV_BUNDLERS)("with %s, the file for tools is loaded, through its edits", (bundler) =>
  expectToolsFile(project, (port) => [...next(port), bundler]),
);

test.each(DEV_BUNDLERS)("with %s, a hot update withdraws what it deletes", (bundler) =>
  expectDeletionsFollowed(project, (port) => [...next(port), bundler]),
);

test("APPDUCT=off adds nothing to the dev server", () => expectSwitchedOff(project, next));

test("a build drops a module that only tools import, or stops", () =>
  expectModulesSettled(project, ["next", "build"], ".next/static"));
