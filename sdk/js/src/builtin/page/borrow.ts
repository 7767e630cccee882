import type { Disposer } from "../../types";

type Method = (...args: never[]) => unknown;

/** Puts `apply` in front of a method until the disposer is called. */
export function borrow<Owner extends object, Key extends keyof Owner & string>(
  owner: Owner,
  key: Key,
  apply: (original: (...args: unknown[]) => unknown, args: unknown[], self: unknown) => unknown,
): Disposer {
  const original = owner[key] as Method;
  let isOver = false;
  // The app may keep the proxy, or wrap it, so once it is over it must pass everything on.
  const proxy = new Proxy(original, {
    apply(_, self, args: unknown[]) {
      const call = (...given: unknown[]): unknown => Reflect.apply(original, self, given);
      return isOver ? call(...args) : apply(call, args, self);
    },
  });
  Reflect.set(owner, key, proxy);
  return () => {
    isOver = true;
    if (owner[key] === proxy) Reflect.set(owner, key, original);
  };
}
