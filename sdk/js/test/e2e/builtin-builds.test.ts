import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, onTestFinished, test } from "vitest";
import { launchChromium } from "../support/browser";
import { bundle } from "../support/bundle";
import { Daemon } from "../support/daemon";

const ENTRY = "observed-page.mjs";
const OURS = /Work the screen|See the screen|getElementAccessibleName/;

function build(conditions: string[], options = {}): Promise<string> {
  const source = 'import { connect, observe } from "appduct";\nobserve();\nglobalThis.connect = connect;\n';
  writeFileSync(join(inject("projectDir"), ENTRY), source);
  return bundle(ENTRY, { conditions, platform: "browser", ...options });
}

test("a plain bundler's development build, in one file, offers screen and act", async () => {
  const [daemon, browser] = [await Daemon.start(), await launchChromium()];
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const origin = "http://localhost:1/";
  await page.route(origin, (route) =>
    route.fulfill({ contentType: "text/html", body: "<button onclick='this.remove()'>Go</button>" }),
  );
  await page.context().grantPermissions(["local-network-access"]);
  await page.goto(origin);
  await page.addScriptTag({ content: await build(["development"]) });
  expect(await page.evaluate(`connect(${JSON.stringify((await daemon.link("web")).url)})`)).toBe(true);
  await expect.poll(() => daemon.call("screen").catch(String)).toMatchObject({ outline: ["button Go"] });
  expect(await daemon.call("act", { steps: [{ click: "Go" }] })).toEqual({ changed: ["- button Go"] });
  expect(await build(["development"])).toMatch(OURS);
});

test("a production build has none of them, opted in or not", async () => {
  expect(await build([])).not.toMatch(OURS);
  const optedIn = await build(["appduct-live"]);
  expect(optedIn).toContain("session_claim");
  expect(optedIn).not.toMatch(OURS);
});
