// The stores of real libraries. What is common to every store is in logs.test.ts.
import * as mobx from "mobx";
import { createPinia, defineStore } from "pinia";
import { derived, writable } from "svelte/store";
import { describe, expect, test } from "vitest";
import { effectScope, reactive, ref, watchSyncEffect } from "vue";
import { FakeApp, settle } from "./conformance/fake-app";

function connected() {
  const app = new FakeApp();
  app.activate({ events_received: 0, logs_received: 0 });
  return {
    app,
    expose: (store: object) => app.api.exposeStore("cart", store),
    read: async (path?: string) => {
      await settle();
      app.receive({ type: "tool_call", id: "c", name: "store_cart", args: { path } });
      return app.frames.pop().result;
    },
    logged: async () => {
      await settle();
      app.client.run.flush();
      return app.frames.splice(0).flatMap((frame) => frame.logs?.map((log: any) => log.message) ?? []);
    },
  };
}

const initial = () => ({ user: { name: "ada" }, items: [{ sku: "tea", count: 1 }], tags: new Set(["new"]) });
type Cart = ReturnType<typeof initial>;
type Made = [store: object, change: (edit: (cart: Cart) => unknown) => unknown];

const usePinia = (definition: any) => defineStore("cart", definition)(createPinia()) as any;
const asSvelteStore = (cart: Cart) => ({ subscribe: (take: any) => mobx.autorun(() => take(mobx.toJS(cart))) });

const FOLLOWED: Record<string, () => Made> = {
  Svelte(store = writable(initial())) {
    return [store, (edit) => store.update((cart) => (edit(cart), cart))];
  },
  "Svelte, derived"(store = writable(initial())) {
    return [derived(store, (cart) => structuredClone(cart)), (edit) => store.update((cart) => (edit(cart), cart))];
  },
  "Pinia, with options"(store = usePinia({ state: initial, actions: { subscribe: () => expect.unreachable() } })) {
    return [store, (edit) => edit(store)];
  },
  "Pinia, with setup and $patch"({ user, items, tags } = initial()) {
    const store = usePinia(() => ({ user: reactive(user), items: ref(items), tags: ref(tags) }));
    return [store, (edit) => store.$patch(edit)];
  },
  "MobX, with the recipe of the docs"(cart = mobx.observable(initial())) {
    return [asSvelteStore(cart), (edit) => mobx.runInAction(() => edit(cart))];
  },
};
const ONLY_READ: Record<string, () => Made> = {
  MobX: (cart = mobx.observable(initial())) => [cart, (edit) => mobx.runInAction(() => edit(cart))],
  "Vue's reactive": (cart = reactive(initial())) => [cart, (edit) => edit(cart)],
};

describe.each(Object.entries({ ...FOLLOWED, ...ONLY_READ }))("%s", (_, make) => {
  test("is read as it is now", async () => {
    const [{ expose, read }, [store, change]] = [connected(), make()];
    expose(store);
    expect(await read()).toEqual({ ...initial(), tags: ["new"] });
    change((cart) => cart.items[0]!.count++);
    expect(await read("items.0.count")).toEqual({ items: { 0: { count: 2 } } });
  });

  test("an effect that exposes it does not run again", async () => {
    const [{ expose, logged }, [store, change]] = [connected(), make()];
    let runs = 0;
    const effect = () => void (runs++, expose(store));
    const stops = [mobx.autorun(effect), watchSyncEffect(effect)];
    await logged();
    change((cart) => Object.assign(cart, { added: cart.items.push({ sku: "jam", count: 1 }) }));
    await logged();
    stops.forEach((stop) => stop());
    expect(runs).toBe(2);
  });
});

describe.each(Object.entries(FOLLOWED))("%s", (_, make) => {
  test("logs what changes in place, until it is disposed", async () => {
    const [{ app, expose, logged }, [store, change]] = [connected(), make()];
    // As in a component, which then unmounts.
    const scope = effectScope();
    const dispose = scope.run(() => expose(store))!;
    scope.stop();
    expect(await logged()).toEqual([]);
    change((cart) => ((cart.items[0]!.count = 5), (cart.user.name = "eve")));
    expect(await logged()).toEqual(["Changed user.name, items"]);
    change((cart) => cart.tags.add("paid"));
    expect(await logged()).toEqual(["Changed tags"]);
    change(() => undefined);
    expect(await logged()).toEqual([]);
    dispose();
    change((cart) => cart.items.pop());
    expect([await logged(), app.warnings]).toEqual([[], []]);
  });
});

test("an effect that patches a Pinia store depends on no more of it than before", async () => {
  const [{ expose, logged }, store] = [connected(), usePinia({ state: () => ({ ...initial(), seen: false }) })];
  expose(store);
  await logged();
  let runs = 0;
  const stop = watchSyncEffect(() => (runs++, store.$patch((cart: any) => (cart.seen = true))));
  expect(await logged()).toEqual(["Changed seen"]);
  store.user.name = "eve";
  expect([await logged(), runs]).toEqual([["Changed user.name"], 1]);
  stop();
});

test("a MobX class shows its fields, maps and computed values, and none of its actions runs", async () => {
  class Shop {
    prices = new Map([["tea", 4]]);
    subscribed = false;
    constructor() {
      mobx.makeAutoObservable(this);
    }
    get size() {
      return this.prices.size;
    }
    get owner(): string {
      throw new Error("nobody is logged in");
    }
    subscribe() {
      this.subscribed = true;
    }
  }
  const { expose, read } = connected();
  expose(new Shop());
  const owner = "<it throws: nobody is logged in>";
  expect(await read()).toEqual({ prices: { tea: 4 }, subscribed: false, size: 1, owner });
});

test("a Svelte store may hold a number, and is stopped once it is disposed", async () => {
  let isRunning = false;
  const store = writable(1, () => ((isRunning = true), () => (isRunning = false)));
  const { expose, read, logged } = connected();
  expose(store)();
  expect([await logged(), isRunning]).toEqual([[], false]);
  const dispose = expose(store);
  expect(await read()).toBe(1);
  store.set(2);
  expect([await logged(), await read()]).toEqual([["Changed the state"], 2]);
  dispose();
  expect(isRunning).toBe(false);
});

test("a store that cannot be followed is warned of, and Pinia's definition is refused", async () => {
  const { app, expose, logged } = connected();
  expose(writable(1, () => expect.unreachable("no socket")));
  await logged();
  expect(app.warnings).toEqual([expect.stringMatching(/store "cart" cannot be logged: .*no socket/)]);
  expect(() => expose(defineStore("cart", {}))).toThrow("pass useStore()");
});
