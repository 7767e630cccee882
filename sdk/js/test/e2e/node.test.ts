import { describe, expect, inject, test } from "vitest";
import { startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { hostSuite, ORDER_PLACED } from "../support/host-suite";

const OTHER_PIN = `sha256/${"A".repeat(43)}=`;

function startProbe(link: string, { pins = [] as string[], flags = [] as string[], env = {} } = {}) {
  const script = `
    import "./probe.mjs";
    import { configure, connect, getState } from "appduct";
    configure({ pins: ${JSON.stringify(pins)} });
    console.log(await connect(process.env.LINK), getState());`;
  const options = { cwd: inject("projectDir"), env: { ...env, LINK: link } };
  return startChild(process.execPath, [...flags, "--input-type=module", "--eval", script], options);
}

describe.each(["native", "web"] as const)("on the %s listener", (transport) => {
  hostSuite(transport, ({ url }) => {
    const probe = startProbe(url);
    return () => probe.stderr;
  });
});

test("a wrong pin is reported, and the token is left unspent", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const wrongInLink = startProbe(link.url.replace(/pin=.*/, `pin=${OTHER_PIN}`));
  const wrongInApp = startProbe(link.url, { pins: [OTHER_PIN] });
  for (const probe of [wrongInLink, wrongInApp]) {
    expect([await probe.exited, probe.stdout]).toEqual([0, "false closed\n"]);
    expect(probe.stderr).toMatch(/^pin_mismatch: /);
  }
  startProbe(link.url, { pins: [OTHER_PIN, link.pin] });
  expect(await daemon.ready(link.sessionId)).toMatchObject({ alias: "node" });
});

test("production is inert, and once opted in needs its own pins and gives no warnings", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const env = { NODE_ENV: "production" };
  const flags = ["--conditions=appduct-live"];

  const inert = startProbe(link.url, { env, pins: [link.pin] });
  expect([await inert.exited, inert.stdout, inert.stderr]).toEqual([0, "false inert\n", ""]);
  const unpinned = startProbe(link.url, { env, flags });
  expect([await unpinned.exited, unpinned.stderr]).toEqual([0, expect.stringMatching(/^untrusted_link: /)]);

  const live = startProbe(link.url, { env, flags, pins: [link.pin] });
  await daemon.ready(link.sessionId);
  await daemon.call("post", { name: "undeclared" });
  await live.stop();
  expect([(await daemon.request("events.since")).events.length, live.stderr]).toEqual([1, ""]);
});

test("a result nested too deeply for the daemon fails the call, not the session", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("web");
  startProbe(link.url);
  await daemon.ready(link.sessionId);
  expect(await daemon.call("nest", { depth: 500 })).toHaveLength(1);
  await expect(daemon.call("nest", { depth: 1500 })).rejects.toThrow("tool_serialization_error");
  expect(await daemon.call("echo")).toEqual({});
});

test("make sample runs the shop until it is stopped", async () => {
  const daemon = await Daemon.start();
  const link = await daemon.link("native");
  const make = startChild("make", ["sample", `LINK=${link.url}`]);
  await daemon.ready(link.sessionId);
  expect(await daemon.checkOut()).toMatchObject(ORDER_PLACED);
  expect(await daemon.checkOut()).toMatchObject({ name: "checkout_failed" });
  expect(await daemon.call("add_item", { sku: "B2" })).toEqual({ totalCents: 1200 });
  await make.stop();
  expect(make.stdout).toContain("Session: closed");
});
