import type { Disposer } from "../types";
import { messageOf } from "./errors";
import { whenReady } from "./when-ready";

/** The app's listeners. Values reach each in order, and one that throws harms neither the others nor the SDK. */
export class Listeners<Value> {
  private listeners: readonly { call: (value: Value) => void }[] = [];
  private readonly pending: Value[] = [];

  constructor(
    private readonly warn: (message: string) => void,
    private readonly whenUnheard?: (value: Value) => void,
  ) {}

  add(call: (value: Value) => void): Disposer {
    const listener = { call };
    this.listeners = [...this.listeners, listener];
    return () => {
      this.listeners = this.listeners.filter((other) => other !== listener);
    };
  }

  get isDelivering(): boolean {
    return this.pending.length > 0;
  }

  emit(value: Value): void {
    if (this.pending.push(value) > 1) return;
    for (; this.pending.length > 0; this.pending.shift()) this.deliver(this.pending[0] as Value);
  }

  private deliver(value: Value): void {
    if (this.listeners.length === 0) this.whenUnheard?.(value);
    for (const { call } of this.listeners) {
      whenReady(
        () => call(value),
        () => undefined,
        (thrown) => this.warn(`A listener threw: ${messageOf(thrown)}`),
      );
    }
  }
}
