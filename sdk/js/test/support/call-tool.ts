import { FakeApp, settle } from "../conformance/fake-app";

/** Registers a tool, calls it over the fake transport, and returns the last frame of its answer. */
export async function callTool(tool: object, args: unknown = {}, app = new FakeApp()): Promise<any> {
  app.api.registerTool({ name: "tool", description: "A tool.", handler: () => null, ...tool });
  app.activate();
  app.receive({ type: "tool_call", id: "c1", name: "tool", args });
  await settle();
  return app.frames.at(-1);
}
