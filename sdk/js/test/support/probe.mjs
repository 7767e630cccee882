// An app that tests steer through its tools, so that one suite serves every host.
import { onError, postEvent, registerEvent, registerTool } from "appduct";
import { z } from "zod";

const dispose = registerEvent({
  name: "checkout_completed",
  description: "An order was paid for.",
  payloadSchema: z.object({ orderId: z.string() }),
});

const tools = {
  echo: (args) => args,
  dispose: () => dispose(),
  post: ({ name, payload }) => postEvent(name, payload),
  nest: ({ depth }) => JSON.parse("[".repeat(depth) + "]".repeat(depth)),
  hang: (_, { signal }) => {
    postEvent("hanging");
    return new Promise(() => signal.addEventListener("abort", () => postEvent("aborted")));
  },
};
for (const [name, handler] of Object.entries(tools)) registerTool({ name, description: "A probe.", handler });
onError((error) => console.warn(`${error.code}: ${error.message}`));
