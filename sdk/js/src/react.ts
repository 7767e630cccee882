import { registerTool, type JsonSchema, type Schema, type Tool, type ToolRegistration } from "appduct";
import { useEffect, useRef } from "react";

interface Mount {
  register: () => ToolRegistration;
  registration?: ToolRegistration;
}

// A screen often covers another that offers the same tool. The last one mounted holds the name.
const mountsByName = new Map<string, Mount[]>();

function hold(name: string, mount: Mount): () => void {
  mount.registration = mount.register();
  mountsByName.set(name, [...(mountsByName.get(name) ?? []), mount]);
  return () => {
    const mounts = mountsByName.get(name) ?? [];
    const others = mounts.filter((other) => other !== mount);
    const heir = others[others.length - 1];
    if (heir && mount === mounts[mounts.length - 1]) heir.registration = heir.register();
    if (heir) mountsByName.set(name, others);
    else mountsByName.delete(name);
    mount.registration?.();
  };
}

/** Offers a tool while the component is mounted. A call runs the handler of the latest render. */
export function useAppductTool<Input extends Schema = JsonSchema, Output extends Schema = JsonSchema>(
  tool: Tool<Input, Output>,
  { enabled = true }: { enabled?: boolean } = {},
): void {
  const latest = useRef(tool);
  const mounted = useRef<Mount>(undefined);
  const { name } = tool;

  useEffect(() => {
    latest.current = tool;
    mounted.current?.registration?.update(tool);
  });

  useEffect(() => {
    if (!enabled) return undefined;
    mounted.current = { register: () => registerTool(latest.current) };
    const release = hold(name, mounted.current);
    return () => {
      mounted.current = undefined;
      release();
    };
  }, [name, enabled]);
}
