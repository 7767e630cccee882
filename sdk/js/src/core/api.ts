import type { Appduct, EventDeclaration, Schema } from "../types";
import type { AnyTool } from "./calls";
import type { Client } from "./client";
import { describeEvent, describeTool, type Descriptor } from "./descriptors";
import type { Registry } from "./registry";
import { isText } from "./text";
import { warnAboutPost } from "./warnings";

/** The public functions, over one client. */
export function createApi(client: Client): Appduct {
  const { development } = client.host;

  function register<Definition>(registry: Registry<Definition>, descriptor: Descriptor, definition: Definition) {
    const dispose = () => registry.remove(descriptor.name, dispose);
    registry.put({ owner: dispose, descriptor, definition });
    if (development) descriptor.notes.forEach((note) => client.warn(note));
    return dispose;
  }

  function registerTool(tool: AnyTool) {
    const dispose = register(client.tools, describeTool(tool), tool);
    const { name } = tool;
    const update = (next: AnyTool) => {
      const descriptor = describeTool(next);
      if (descriptor.name !== name) throw new TypeError(`Invalid update of tool "${name}": name cannot change.`);
      if (client.tools.find(name)?.owner !== dispose) return;
      client.tools.put({ owner: dispose, descriptor, definition: next });
    };
    return Object.assign(dispose, { update });
  }

  function registerEvent(event: EventDeclaration<Schema>) {
    const dispose = register(client.events, describeEvent(event), event);
    const { name } = event;
    return Object.assign(dispose, { post: (payload?: unknown) => postEvent(name, payload) });
  }

  function postEvent(name: string, payload?: unknown): void {
    client.outbox.post(name, payload);
    if (development && isText(name)) warnAboutPost(name, payload, client.events.find(name)?.definition, client.warn);
  }

  return {
    registerTool,
    registerEvent,
    postEvent,
    connect: (link) => client.connect(link),
    disconnect: () => client.disconnect(),
    configure: (options) => client.configure(options),
    getState: () => client.state,
    onStateChange: (listener) => client.states.add(listener),
    onError: (listener) => client.errors.add(listener),
  };
}
