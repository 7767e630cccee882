import type { Appduct } from "../types";

const nothing = (): void => undefined;

export function start(): Appduct {
  return {
    registerTool: () => Object.assign(() => undefined, { update: nothing }),
    registerEvent: () => Object.assign(() => undefined, { post: nothing }),
    postEvent: nothing,
    connect: () => Promise.resolve(false),
    disconnect: nothing,
    configure: nothing,
    getState: () => "inert",
    onStateChange: () => nothing,
    onError: () => nothing,
  };
}
