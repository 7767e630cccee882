// Reads and follows each kind of store. The app may be inside one of its own effects when it exposes or changes a store,
// and whatever we read then would become that effect's dependency. So a reactive store is read only in a later microtask.
import type { Disposer, Store } from "../types";
import type { Client } from "./client";
import { messageOf } from "./errors";
import { isObject, type JsonObject } from "./json";
import type { Logs } from "./logs";
import { nameSome, partsOf } from "./store-tool";

/** A change is named to this depth, as in `cart.items`. */
const LEVELS = 2;

interface ReduxStore {
  getState(): unknown;
  subscribe(changed: () => void): Disposer;
}

interface PiniaStore {
  $state: unknown;
  $subscribe(changed: () => void, options: { detached: boolean }): Disposer;
}

/** It calls back at once, and at each change. Svelte takes RxJS's way to unsubscribe too. */
interface SvelteStore {
  subscribe(take: (state: unknown) => void): Disposer | { unsubscribe(): void };
}

export interface Exposed {
  readonly getState: () => unknown;
  /** Begins to log the keys that change, and never their values. */
  readonly follow: () => Disposer;
}

const has = (store: Store, method: string) => typeof (store as JsonObject)[method] === "function";
const isPlain = (value: unknown): value is JsonObject =>
  isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
/** A MobX store may have an action named `subscribe`, which is not ours to call. */
const isMobx = (store: Store) => Object.getOwnPropertySymbols(store).some((key) => String(key).includes("mobx"));

/** A getter is left out, since running it is the app's business. */
const dataIn = (value: unknown) =>
  partsOf(value, (object) => Object.keys(object).filter((key) => !Object.getOwnPropertyDescriptor(object, key)?.get));

function changedPaths(before: unknown, after: unknown, levels = LEVELS, path = ""): string[] {
  if (Object.is(before, after)) return [];
  if (levels === 0 || !isPlain(before) || !isPlain(after)) return [path || "the state"];
  const [old, next] = [new Map(dataIn(before)), new Map(dataIn(after))];
  return Array.from(new Map([...old, ...next]).keys()).flatMap((key) =>
    changedPaths(old.get(key), next.get(key), levels - 1, path ? `${path}.${key}` : key),
  );
}

/** A text that changes when anything inside the value does. */
function fingerprint(root: unknown): string {
  let text = "";
  const objects = new Set<unknown>();
  function note(value: unknown): void {
    if (typeof value === "object" && value && !(value instanceof Date)) objects.add(value);
    else text += `${typeof value} ${String(value instanceof Date ? value.getTime() : value)}`;
  }
  note(root);
  // This also visits those that it adds, each once.
  objects.forEach((object) => {
    for (const [key, part] of dataIn(object) ?? []) {
      text += `\0${key}\0`;
      note(part);
    }
    text += "\n";
  });
  return text;
}

/** Stands for a state that the app changes in place, so that two moments can be compared. */
function snapshot(state: unknown, levels = LEVELS): unknown {
  if (levels === 0 || !isPlain(state)) return fingerprint(state);
  return Object.fromEntries(dataIn(state)!.map(([key, part]) => [key, snapshot(part, levels - 1)]));
}

/** Returns the function to call after each change. */
function logChanges(name: string, logs: Logs, look: () => unknown): () => void {
  let state = look();
  return () => {
    const paths = changedPaths(state, (state = look()));
    if (paths.length > 0) logs.record({ name: `store.${name}`, level: "info", message: `Changed ${nameSome(paths)}` });
  };
}

/** Redux and Zustand replace what changes, so identity tells. */
function exposeImmutable(name: string, store: ReduxStore, logs: Logs): Exposed {
  const getState = () => store.getState();
  return { getState, follow: () => store.subscribe(logChanges(name, logs, getState)) };
}

/** An object with no way to subscribe, such as a MobX store, is its own state. */
function exposeReactive(name: string, store: Store, { run, warn }: Client): Exposed {
  let getState = (): unknown => store;
  let unsubscribe: Disposer | undefined;
  let compare: (() => void) | undefined;
  let isStopped = false;
  let isDue = false;

  function later(action: () => void): void {
    const failed = (thrown: unknown) => warn(`The changes of store "${name}" cannot be logged: ${messageOf(thrown)}`);
    Promise.resolve()
      .then(() => isStopped || action())
      .catch(failed);
  }

  function changed(): void {
    if (!isDue) later(() => ((isDue = false), compare?.()));
    isDue = true;
  }

  function subscribe(): void {
    if (has(store, "$subscribe")) {
      const pinia = store as PiniaStore;
      getState = () => pinia.$state;
      unsubscribe = pinia.$subscribe(changed, { detached: true });
    } else if (has(store, "subscribe") && !isMobx(store)) {
      const subscription = (store as SvelteStore).subscribe((state) => ((getState = () => state), changed()));
      unsubscribe = () => (typeof subscription === "function" ? subscription() : subscription?.unsubscribe());
    }
    if (unsubscribe) compare = logChanges(name, run.logs, () => snapshot(getState()));
  }

  function stop(): void {
    if (!isStopped) unsubscribe?.();
    isStopped = true;
  }

  return { getState: () => getState(), follow: () => (later(subscribe), stop) };
}

export function expose(name: string, store: Store, client: Client): Exposed {
  // A Zustand hook is a function.
  if (store && has(store, "getState") && has(store, "subscribe")) {
    return exposeImmutable(name, store as ReduxStore, client.run.logs);
  }
  if (typeof store === "object" && store) return exposeReactive(name, store, client);
  const advice = typeof store === "function" ? " For Pinia, pass useStore(), not useStore." : "";
  throw new TypeError(`Invalid store "${name}": it must be a store, or an object that holds the state.${advice}`);
}
