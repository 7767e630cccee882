// The command `appduct-types`.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { connect } from "../client/connecting";
import { messageOf } from "../core/errors";
import { printable } from "../core/text";
import { BANNER, declarations, type App } from "./declarations";

const USAGE = `Usage: appduct-types [SELECTOR...] [--out FILE] [--check] [--state-dir DIR]

Write TypeScript declarations of a connected app's tools and events, for appduct/client,
appduct/playwright and appduct/testing. SELECTOR is needed when there are several sessions.
With more than one, connect("ALIAS") has the types of that app, and all else those of the first.

  --out FILE       Default: appduct-app.d.ts. With -, standard output.
  --check          Write nothing, and fail if the file is out of date.
  --state-dir DIR  The daemon's state directory.`;

const say = (message: string) => console.error(printable(message));

async function describe(selector: string | undefined, stateDir: string | undefined): Promise<App> {
  const client = await connect(selector, { stateDir });
  const [tools, events] = await Promise.all([client.tools(), client.declaredEvents()]);
  return { alias: client.alias, tools, events };
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      out: { type: "string" },
      check: { type: "boolean" },
      "state-dir": { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  const { out = "appduct-app.d.ts", check, help } = values;
  if (help) return console.log(USAGE);
  const selectors = positionals.length > 0 ? positionals : [undefined];
  const apps = await Promise.all(selectors.map((selector) => describe(selector, values["state-dir"])));
  const twice = apps.find(({ alias }, index) => apps.findIndex((app) => app.alias === alias) < index);
  if (twice) throw new Error(`${twice.alias} is named twice.`);
  const text = await declarations(apps, say);
  if (out === "-") return void process.stdout.write(text);
  const present = existsSync(out) ? readFileSync(out, "utf8") : "";
  // Git or an editor may have changed how it is saved.
  if (check && present.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n") !== text)
    throw new Error(`${out} is out of date. Run appduct-types again, without --check.`);
  if (check) return;
  if (present && !present.includes(BANNER))
    throw new Error(`${out} was not written by appduct-types, so it is left alone.`);
  mkdirSync(dirname(out), { recursive: true });
  writeFileSync(out, text);
  for (const { alias, tools, events } of apps)
    say(`Wrote ${tools.length} tool(s) and ${events.length} event(s) of ${alias} to ${out}.`);
}

main().catch((thrown) => {
  say(messageOf(thrown));
  process.exitCode = 1;
});
