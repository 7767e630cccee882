// Runs each program of node/ with and without appduct, and expects the same output, exit status and requests.
import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, inject, test } from "vitest";
import { cleanUpAfterAll, startChild } from "../support/child";
import { Daemon } from "../support/daemon";
import { appsIn, expectLogs, startApi } from "./apps";

const TOOLCHAINS = process.env.T ?? "/opt/appduct-toolchains";
const JOIN = `
  import { connect, observe, onError, registerTool } from "appduct";
  observe();
  registerTool({ name: "ping", description: "Answer.", handler: () => "pong" });`;
/** What runs before the program. */
const PRELUDES = {
  alone: "",
  connected: `${JOIN} if (!(await connect({ alias: process.env.ALIAS }))) process.exit(99);`,
  frozen: `${JOIN} onError(() => {}); connect();`,
};

const cleanUp = cleanUpAfterAll();
const dir = join(inject("projectDir"), "guest-node");
let daemon: Daemon, api: Awaited<ReturnType<typeof startApi>>;

beforeAll(async () => {
  cpSync("test/guest/node", dir, { recursive: true });
  for (const [name, source] of Object.entries(PRELUDES)) writeFileSync(join(dir, `prelude-${name}.mjs`), source);
  [daemon, api] = [await Daemon.start({}, cleanUp), await startApi(cleanUp)];
});

describe.for([20, 22, 24])("under Node %i", (major) => {
  const node = parseInt(process.versions.node) === major ? process.execPath : join(TOOLCHAINS, `node${major}/bin/node`);

  async function run(file: string, prelude: keyof typeof PRELUDES, alias = "") {
    const env = { API: api.url, ALIAS: alias, APPDUCT_STATE_DIR: daemon.dir };
    const app = startChild(node, ["--import", `./prelude-${prelude}.mjs`, file], { cwd: dir, env });
    const ends = String((await app.exited) ?? app.signal());
    // A prelude that awaits anything puts this frame below the program's own.
    const [stdout, stderr] = [app.stdout, app.stderr].map((text) =>
      text.replace(/^.*processTicksAndRejections.*\n/gm, ""),
    );
    return { ends, stdout, stderr, requests: api.take() };
  }

  // .ci/install-js installs each version, so CI fails without one.
  test.skipIf(!existsSync(node) && process.env.CI !== "true").for(appsIn("node"))("$file", async (app) => {
    const alone = await run(app.file, "alone");
    expect(alone.ends, alone.stderr).toBe(app.ends);
    const alias = `${app.file.replace(".mjs", "")}-${major}`;
    expect(await run(app.file, "connected", alias)).toEqual(alone);
    await expectLogs(daemon, alias, app);
    await daemon.request("sessions.revoke", { selector: alias });
    await daemon.stalled(async () => expect(await run(app.file, "frozen"), "with a frozen daemon").toEqual(alone));
  });
});
