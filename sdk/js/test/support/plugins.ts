// What each plugin must do with the file for tools, with the modules that tools import, and when it is switched off.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { Daemon } from "./daemon";
import { expectEdition, open, sessions } from "./dev-pages";
import type { Command, Project } from "./project";

export const WRAPPED_HANDLER = `import { registerTool } from "appduct";
registerTool({ name: "wrapped", description: "A tool.", handler: globalThis.withLogin(() => "SECRET_WRAPPED") });`;

const toolsFile = (name: string) => `import { registerTool } from "appduct";
import { Label } from "../Label";
registerTool({ name: "${name}", description: "SECRET_FILE", handler: (): unknown => Label() });
`;

export async function expectToolsFile(project: Project, command: Command): Promise<void> {
  project.add({ "Label.jsx": 'export function Label() {\n  return "label 1";\n}\n' });
  project.edit("App.jsx", "export default", 'import { Label } from "./Label";\nexport default');
  project.edit("App.jsx", ">{edition}<", "><Label /><");
  const daemon = await Daemon.start();
  const page = await open((await project.serve(daemon, command)).origin);
  const printed: string[] = [];
  page.on("console", (message) => printed.push(message.text()));
  const answerOf = (name: string) => daemon.call(name).catch((error) => JSON.stringify(error) + String(error));
  await expectEdition(daemon, 1);

  // A page misses a change that is made before it has subscribed to them.
  project.edit("App.jsx", "edition 1", "edition 2");
  const saveAndLook = () => (project.edit("App.jsx", "\n", "\n\n"), answerOf("edition"));
  await expect.poll(saveAndLook, { interval: 3000 }).toBe("edition 2");

  /** Each change reloads the page, which must be listening again before the next. */
  const expectAnswer = async (name: string, answer: string) => {
    await expect.poll(() => answerOf(name)).toContain(answer);
    await expect
      .poll(() => page.waitForLoadState("networkidle").then(() => answerOf("edition"), String))
      .toBe("edition 2");
  };
  project.add({ "src/appduct.tools.ts": toolsFile("first") });
  await expectAnswer("first", "label 1");
  project.add({ "src/appduct.tools.ts": toolsFile("second") });
  await expectAnswer("second", "label 1");
  await expectAnswer("first", "tool_not_found");

  const [{ run }] = await sessions(daemon);
  project.edit("Label.jsx", "label 1", "label 2");
  await expect.poll(() => page.getByRole("heading").textContent()).toBe("label 2");
  expect(await sessions(daemon), "The app was reloaded for a hot update").toMatchObject([{ run }]);

  project.add({ "appduct.tools.js": "" });
  await expect.poll(() => printed.join()).toMatch(/both appduct.tools.js and src.appduct.tools.ts/);
  await expectAnswer("second", "tool_not_found");
  rmSync(join(project.dir, "appduct.tools.js"));
  await expectAnswer("second", "label 2");
  rmSync(join(project.dir, "src/appduct.tools.ts"));
  await expectAnswer("second", "tool_not_found");
}

const REGISTERING_COMPONENT = `import { exposeStore, registerEvent, registerTool } from "appduct";
import { useState } from "react";
import "./imported";
registerTool({ name: "deleted", description: "A tool.", handler: () => 1 });
for (const name of ["listed", "unlisted"]) registerTool({ name, description: "A tool.", handler: () => 2 });
registerEvent({ name: "deleted_event", description: "An event." });
exposeStore("deleted", { getState: () => ({}), subscribe: () => () => {} });
export function Label() {
  useState(() => void registerTool({ name: "in_function", description: "A tool.", handler: () => 3 }));
  return "label 1";
}
`;

export async function expectDeletionsFollowed(project: Project, command: Command): Promise<void> {
  project.add({
    "Label.jsx": REGISTERING_COMPONENT,
    "imported.js":
      'import { registerTool } from "appduct";\nregisterTool({ name: "other", description: "A.", handler: () => 4 });',
  });
  project.edit("App.jsx", "export default", 'import { Label } from "./Label";\nexport default');
  project.edit("App.jsx", ">{edition}<", "><Label /><");
  const daemon = await Daemon.start();
  const page = await open((await project.serve(daemon, command)).origin);
  const answers = (...names: string[]) =>
    Promise.all(names.map((name) => daemon.call(name).catch(({ message }) => message.split(":")[0])));
  const events = async () => JSON.stringify(await daemon.request("events.list"));
  await expectEdition(daemon, 1);

  // A page misses a change that is made before it has subscribed to them.
  project.edit("Label.jsx", "label 1", "label 2");
  const saveAndLook = () => (
    project.edit("Label.jsx", "An event", "An event."),
    page.getByRole("heading").textContent()
  );
  await expect.poll(saveAndLook, { interval: 3000 }).toBe("label 2");
  expect(await answers("deleted", "unlisted", "in_function", "store_deleted")).toEqual([1, 2, 3, {}]);
  expect(await events()).toContain("deleted_event");
  const [{ run }] = await sessions(daemon);

  const shorter = REGISTERING_COMPONENT.replace(/^.*"deleted.*/gm, "// $&").replace(', "unlisted"', "");
  project.add({ "Label.jsx": shorter });
  const gone = "tool_not_found";
  await expect.poll(() => answers("deleted", "unlisted", "store_deleted")).toEqual([gone, gone, gone]);
  expect(await answers("listed", "in_function")).toEqual([2, 3]);
  expect(await events()).not.toContain("deleted_event");

  project.add({ "Label.jsx": 'import "./imported";\nexport function Label() {\n  return "label 3";\n}\n' });
  await expect.poll(() => answers("listed", "in_function", "other")).toEqual([gone, gone, 4]);
  expect(await sessions(daemon), "The app was reloaded for a hot update").toMatchObject([{ run }]);
}

export async function expectSwitchedOff(project: Project, command: Command): Promise<void> {
  project.add({ "appduct.tools.js": "globalThis.hasTools = true;" });
  const daemon = await Daemon.start();
  const page = await open((await project.serve(daemon, command, { env: { APPDUCT: "off" } })).origin);
  const sockets: string[] = [];
  page.on("websocket", (socket) => sockets.push(socket.url()));
  await page.reload({ waitUntil: "networkidle" });
  expect(await page.getByRole("heading").textContent()).toBe("edition 1");
  expect(await page.evaluate("globalThis.hasTools")).toBeUndefined();
  expect(sockets.join()).not.toContain("__appduct");
  expect(await daemon.request("sessions.list")).toEqual([]);
}

export async function expectModulesSettled(project: Project, [program, ...args]: string[], output: string) {
  project.add({
    "appduct.tools.js": WRAPPED_HANDLER,
    "quiet.js":
      'import { z } from "zod";\nexport { key } from "./key";\nexport const args = z.object({ SECRET_ARG: z.int() });',
    "key.js": 'export const key = "SECRET_KEY";',
    "store.js": 'export const store = console.log("the store loads");',
    "seed.js": 'export const seed = console.log("the seed loads");',
  });
  const imports = 'import { args, key } from "./quiet";\nimport { store } from "./store";\n';
  const tool = 'registerTool({ name: "a", description: "A tool.", inputSchema: args, handler: () => [key, store] });\n';
  project.add({ "more-tools.js": `import { registerTool } from "appduct";\n${imports}${tool}` });
  project.edit("App.jsx", "export default", 'import "./more-tools";\nimport "./store";\nexport default');
  await project.run(program!, ...args);
  expect(project.read(output)).toContain("the store loads");
  expect(project.read(output).match(/SECRET_\w+/g)).toBeNull();

  project.edit("more-tools.js", 'import { store } from "./store"', 'import { seed as store } from "./seed"');
  expect(await project.fail(program!, ...args)).toContain('more-tools.js:3: only tools use "./seed"');
  project.add({ "more-tools.js": WRAPPED_HANDLER });
  expect(await project.fail(program!, ...args)).toContain("more-tools.js:2: this handler would ship");
}
