import type { Disposer, ToolContext } from "../../src/types";
import { FakeApp, settle } from "./fake-app";
import { assertMatches, definitionOf, fixtures, thrownBy } from "./fixtures";

interface HandlerCall {
  tool: string;
  args: unknown;
  context: ToolContext;
  resolve: (result: unknown) => void;
  reject: (error: Error) => void;
}

/** Runs the steps of fixtures/sdk-scenarios.json on a new SDK. */
export function runScenario(allSteps: any[]): Promise<void> {
  const app = new FakeApp();
  const { api } = app;
  const disposers: Record<string, Disposer> = {};
  const unexpectedCalls: HandlerCall[] = [];
  const calls: Record<string, HandlerCall> = {};
  let lastError = "";
  api.onError((error) => (lastError = error.message));

  function register(step: any, action: () => Disposer): void {
    const thrown = thrownBy(() => (disposers[step.as] = action()));
    assertMatches(thrown, step.throws ? { $any: "string" } : undefined);
  }

  const handlerOf = (tool: string) => (args: unknown, context: ToolContext) =>
    new Promise((resolve, reject) => unexpectedCalls.push({ tool, args, context, resolve, reject }));

  const actions: Record<string, (step: any) => unknown> = {
    connect({ link = fixtures.scenarios.link, throws = false }) {
      const errorsBefore = app.errors.length;
      void api.connect(link);
      assertMatches(app.errors.length > errorsBefore, throws);
    },
    disconnect: () => api.disconnect(),
    background: () => app.client.setBackground(true),
    foreground: () => app.client.setBackground(false),
    registerTool: (step) =>
      register(step, () => api.registerTool(definitionOf(step.tool, { handler: handlerOf(step.tool.name) }))),
    registerEvent: (step) => register(step, () => api.registerEvent(definitionOf(step.event))),
    dispose: ({ registration }) => disposers[registration]!(),
    post: ({ name, payload }) => api.postEvent(name, payload),
    resolve: ({ call, result }) => calls[call]!.resolve(result),
    reject: ({ call, message }) => calls[call]!.reject(new Error(message)),
    progress: ({ call, progress, message }) => calls[call]!.context.reportProgress(progress, message),

    accept: () => app.accept(),
    refuse: () => app.takeDial().events.closed(1006, ""),
    receive: ({ frame }) => app.socket.events.received(JSON.stringify(frame)),
    receiveText: ({ text }) => app.socket.events.received(text),
    drop: ({ code, reason }) => app.socket.events.closed(code, reason),

    advance: ({ ms }) => app.clock.advance(ms),
    group: ({ steps }) => run(steps),
    expectFrame: ({ frame }) => assertMatches(app.frames.shift(), frame),
    expectRegistry({ kind, names }) {
      const snapshot = app.frames.shift();
      assertMatches(snapshot, { type: `${kind}_registry_snapshot` });
      const descriptors: any[] = snapshot[`${kind}s`];
      for (const delta of app.frames.splice(0, names.length - descriptors.length)) {
        assertMatches(delta, { type: `${kind}_registry_delta`, operation: "upsert" });
        descriptors.push(delta[kind]);
      }
      assertMatches(
        descriptors.map(({ name }) => name),
        names,
      );
    },
    expectSilence: () => assertMatches({ frames: app.frames, dials: app.dials.length }, { frames: [], dials: 0 }),
    expectClosed: ({ code, reason }) =>
      assertMatches(app.socket.closedWith, { ...(code && { code }), ...(reason && { reason }) }),
    expectCall({ tool, args, as }) {
      calls[as] = unexpectedCalls.shift()!;
      assertMatches({ tool: calls[as].tool, args: calls[as].args }, { tool, args });
    },
    expectCancelled: ({ call }) => assertMatches(calls[call]!.context.signal.aborted, true),
    expectState: ({ state, reason = "" }) => assertMatches([api.getState(), lastError.includes(reason)], [state, true]),
    expectError: () => assertMatches(app.errors.splice(0).length > 0, true),
    expectNoError: () => assertMatches(app.errors.splice(0), []),
    clearErrors: () => app.errors.splice(0),
  };

  async function run(steps: any[]): Promise<void> {
    for (const [index, step] of Array.from(steps.entries())) {
      try {
        await actions[step.do]!(step);
      } catch (error) {
        throw new Error(`step ${index} (${step.do}): ${(error as Error).message}`, { cause: error });
      }
      await settle();
    }
  }

  return run(allSteps);
}
