import { proofOf } from "../../src/core/proof";
import type { Disposer, ToolContext } from "../../src/types";
import { memoryStorage } from "../support/memory-storage";
import { FakeApp, settle } from "./fake-app";
import { assertMatches, definitionOf, fixtures, thrownBy, type Ids } from "./fixtures";

interface HandlerCall {
  tool: string;
  args: unknown;
  context: ToolContext;
  resolve: (result: unknown) => void;
  reject: (error: Error) => void;
}

/** Runs the steps of fixtures/sdk-scenarios.json on a new SDK. */
export async function runScenario({ steps: allSteps, needs = [], given = {} }: any): Promise<void> {
  const storage = needs.includes("pairing") ? memoryStorage() : undefined;
  const disposers: Record<string, Disposer> = {};
  const unexpectedCalls: HandlerCall[] = [];
  const calls: Record<string, HandlerCall> = {};
  const questions: { address: string; answer: (allow: boolean) => void }[] = [];
  const ids: Ids = {};
  let lastError = "";
  let app!: FakeApp;
  let api!: FakeApp["api"];

  function launch(pins = given.appPins): Promise<void> {
    const ask = (address: string) => new Promise<boolean>((answer) => questions.push({ address, answer }));
    app = new FakeApp({ isComputer: given.computer === true, ask: given.canAsk === false ? undefined : ask });
    api = app.api;
    api.onError((error) => (lastError = `${error.code}: ${error.message}`));
    const launched = app.pairing.launch(Promise.resolve(undefined));
    api.configure({ pins, storage });
    return launched;
  }

  function register(step: any, action: () => Disposer): void {
    const thrown = thrownBy(() => (disposers[step.as] = action()));
    assertMatches(thrown, step.throws ? { $any: "string" } : undefined);
  }

  function expectBatches(kind: string, { session_id, last, older, [`${kind}s`]: wanted }: any): void {
    const received: unknown[] = [];
    for (let next = app.frames[0]?.first; !(next > last);) {
      const batch = app.frames.shift();
      assertMatches(batch, { type: `${kind}_batch`, session_id, first: next });
      received.push(...batch[`${kind}s`]);
      next += batch[`${kind}s`].length;
      assertMatches(next <= last + 1, true);
    }
    assertMatches(older ? received.slice(-wanted.length) : received, wanted);
  }

  const handlerOf = (tool: string) => (args: unknown, context: ToolContext) =>
    new Promise((resolve, reject) => unexpectedCalls.push({ tool, args, context, resolve, reject }));

  const actions: Record<string, (step: any) => unknown> = {
    connect({ link = fixtures.scenarios.link, throws = false }) {
      const errorsBefore = app.errors.length;
      void api.connect(link);
      assertMatches(app.errors.length > errorsBefore, throws);
    },
    openUrl: ({ link }) => void app.pairing.openUrl(link),
    useRelay({ url }) {
      app.pairing.useRelay(url);
      app.clock.advance(0);
    },
    relaunch({ appPins, damaged }) {
      if (damaged) storage?.items.forEach((text, key) => storage.items.set(key, text.slice(0, text.length / 2)));
      return launch(appPins);
    },
    disconnect: () => api.disconnect(),
    background: () => app.client.setBackground(true),
    foreground: () => app.client.setBackground(false),
    registerTool: (step) =>
      register(step, () => api.registerTool(definitionOf(step.tool, { handler: handlerOf(step.tool.name) }))),
    registerEvent: (step) => register(step, () => api.registerEvent(definitionOf(step.event))),
    dispose: ({ registration }) => disposers[registration]!(),
    post: ({ name, payload }) => api.postEvent(name, payload),
    log: ({ level, message }) => api.log(level, message),
    resolve: ({ call, result }) => calls[call]!.resolve(result),
    reject: ({ call, message }) => calls[call]!.reject(new Error(message)),
    progress: ({ call, progress, message }) => calls[call]!.context.reportProgress(progress, message),

    accept({ pins }) {
      app.accept();
      if (pins) assertMatches(app.socket.endpoint.pins, pins);
    },
    prove({ session_id, nonce, port, tokens }) {
      const proofs = tokens.map((token: string) => proofOf(token, port, ids[nonce]!));
      app.receive({ type: "session_proof", session_id, proofs });
    },
    refuse: () => app.takeDial().events.closed(1006, ""),
    presentKey: ({ pin }) => app.takeDial().events.pinRefused(pin),
    receiveTogether: ({ frames }) => app.receiveTogether(frames),
    receive: ({ frame }) => app.socket.events.received(JSON.stringify(frame)),
    receiveText: ({ text }) => app.socket.events.received(text),
    drop: ({ code, reason }) => app.socket.events.closed(code, reason),

    advance: ({ ms }) => app.clock.advance(ms),
    group: ({ steps }) => run(steps),
    expectFrame: ({ frame }) => assertMatches(app.frames.shift(), frame, ids),
    expectEvents: (step) => expectBatches("event", step),
    expectLogs: (step) => expectBatches("log", step),
    expectAsked({ address, allow }) {
      const question = questions.shift();
      assertMatches(question?.address.includes(address), true);
      if (allow !== undefined) question?.answer(allow);
    },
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
    expectSilence: () =>
      assertMatches(
        { frames: app.frames, dials: app.waiting.length, questions },
        { frames: [], dials: 0, questions: [] },
      ),
    expectClosed({ code, reason, running }) {
      assertMatches(app.socket.closedWith, { ...(code && { code }), ...(reason && { reason }) });
      if (running) assertMatches(app.frames.splice(0), [{ type: "app_closing", running }]);
    },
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
      // Posting promises nothing, and a scenario may do it thousands of times.
      if (step.do !== "post" && step.do !== "log") await settle();
    }
  }

  await launch();
  await run(allSteps);
}
