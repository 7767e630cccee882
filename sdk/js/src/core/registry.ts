import type { Descriptor } from "./descriptors";
import { MAX_CONTENT_BYTES, type Wire } from "./frames";

// The daemon ends the session of an app that passes either.
const MAX_ENTRIES = 10_000;
const MAX_BYTES = 16 * 1024 * 1024;

interface Entry<Definition> {
  /** Tells a registration from a later one with the same name. */
  readonly owner: object;
  readonly descriptor: Descriptor;
  readonly definition: Definition;
}

/** The app's tools or its events, mirrored to the daemon while attached. */
export class Registry<Definition> {
  private readonly entries = new Map<string, Entry<Definition>>();
  private readonly defaults = new Map<string, Entry<Definition>>();
  private bytes = 0;
  private wire: Wire | undefined;

  constructor(readonly kind: "tool" | "event") {}

  find(name: string): Entry<Definition> | undefined {
    return this.entries.get(name);
  }

  put(entry: Entry<Definition>): void {
    const { name, json } = entry.descriptor;
    const replaced = this.entries.get(name);
    const bytes = this.bytes + entry.descriptor.bytes - (replaced?.descriptor.bytes ?? 0);
    if (bytes > MAX_BYTES || (!replaced && this.entries.size === MAX_ENTRIES)) {
      throw new RangeError(`An app may register at most ${MAX_ENTRIES} ${this.kind}s, of ${MAX_BYTES} bytes in all.`);
    }
    this.bytes = bytes;
    this.entries.set(name, entry);
    if (replaced?.owner !== entry.owner || replaced.descriptor.json !== json) this.upsert(json);
  }

  /** Has the name whenever nothing else is registered under it. */
  putDefault(entry: Entry<Definition>): void {
    const { name } = entry.descriptor;
    if (!this.entries.has(name)) this.put(entry);
    this.defaults.set(name, entry);
  }

  remove(name: string, owner: object): void {
    const entry = this.entries.get(name);
    if (entry?.owner !== owner) return;
    this.entries.delete(name);
    this.bytes -= entry.descriptor.bytes;
    this.wire?.send(`${this.kind}_registry_delta`, { operation: '"remove"', name: JSON.stringify(name) });
    const fallback = this.defaults.get(name);
    if (fallback && this.bytes + fallback.descriptor.bytes <= MAX_BYTES) this.put(fallback);
  }

  /** Sends a snapshot of what fits in one frame, the rest as upserts, and from then on every change. */
  attach(wire: Wire): void {
    this.wire = wire;
    const inSnapshot: string[] = [];
    const rest: string[] = [];
    let bytes = 0;
    this.entries.forEach(({ descriptor }) => {
      bytes += descriptor.bytes + 1;
      (bytes <= MAX_CONTENT_BYTES ? inSnapshot : rest).push(descriptor.json);
    });
    wire.send(`${this.kind}_registry_snapshot`, { [`${this.kind}s`]: `[${inSnapshot.join(",")}]` });
    for (const json of rest) this.upsert(json);
  }

  detach(): void {
    this.wire = undefined;
  }

  private upsert(json: string): void {
    this.wire?.send(`${this.kind}_registry_delta`, { operation: '"upsert"', [this.kind]: json });
  }
}
