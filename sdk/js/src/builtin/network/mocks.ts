// The mocks that are on, and how they outlast a reload.
import type { Client } from "../../core/client";
import { isObject } from "../../core/json";
import { whenReady } from "../../core/when-ready";
import { placeOf } from "../../hosts/tab-storage";
import { safely } from "../../observe/hooks";
import type { PendingRequest } from "../../observe/pending";
import { urlMatches } from "./urls";

const KEY = "appduct:mocks";
const LONGEST_READ_MS = 1000;

export interface Mock {
  readonly url: string;
  readonly method?: string | undefined;
  readonly delayMs?: number | undefined;
  /** With none, the request goes to its server after the delay. */
  readonly answer?: Answer | "fail" | undefined;
}

export interface Answer {
  readonly status: number;
  readonly text: string;
  readonly type: string;
}

function parse(stored: string | null | undefined): Mock[] {
  const mocks = safely((): unknown => JSON.parse(stored ?? "[]"));
  return Array.isArray(mocks)
    ? mocks.filter((mock): mock is Mock => isObject(mock) && typeof mock.url === "string")
    : [];
}

export abstract class Mocks {
  /** Oldest first. */
  all: readonly Mock[] = [];

  constructor(protected readonly client: Client) {
    const clear = () => this.whenKnown(() => this.all.length > 0 && void this.set([]));
    client.losses.add(clear);
    client.states.add((state) => state === "closed" && clear());
  }

  /** The latest one wins. */
  find({ method, url }: PendingRequest): Mock | undefined {
    return this.all.filter((mock) => (mock.method ?? method) === method && urlMatches(mock.url, url)).pop();
  }

  whenKnown(run: () => void): void {
    const reading = this.reading();
    if (reading) void reading.then(run);
    else run();
  }

  /** Given while those from before the reload are still being read. */
  abstract reading(): Promise<void> | undefined;

  /** Resolves to why they will not outlast a reload, if they will not. */
  abstract set(mocks: readonly Mock[]): Promise<string | undefined>;
}

/** They are in storage only between two pages, so a popup gets none, and an app that clears its storage ends none. */
export class PageMocks extends Mocks {
  private readonly key = KEY + placeOf(window);

  constructor(client: Client) {
    super(client);
    this.take();
    addEventListener("pageshow", ({ persisted }) => persisted && this.take());
    addEventListener("pagehide", () => this.put());
    // The session ends after the page's own last handlers, which may have cleared the storage.
    client.states.add((state) => state === "idle" && this.put());
  }

  reading(): undefined {
    return undefined;
  }

  set(mocks: readonly Mock[]): Promise<string | undefined> {
    this.all = mocks;
    const fits = this.put();
    safely(() => sessionStorage.removeItem(this.key));
    return Promise.resolve(fits ? undefined : "sessionStorage is full or blocked");
  }

  private put(): boolean {
    return this.all.length === 0 || !!safely(() => (sessionStorage.setItem(this.key, JSON.stringify(this.all)), true));
  }

  private take(): void {
    this.all = parse(safely(() => sessionStorage.getItem(this.key)));
    safely(() => sessionStorage.removeItem(this.key));
  }
}

/** React Native has no storage of its own, so they are in the one that the app gave to `configure`. */
export class StoredMocks extends Mocks {
  private hasAsked = false;
  private read: Promise<void> | undefined;

  reading(): Promise<void> | undefined {
    const { options, host } = this.client;
    const { storage } = options;
    if (this.hasAsked || !storage) return this.read;
    this.hasAsked = true;
    let isOver = false;
    const read = new Promise<void>((resolve) => {
      const end = (stored?: string | null) => {
        if (!isOver) this.all = [...parse(stored), ...this.all];
        isOver = true;
        this.read = undefined;
        resolve();
      };
      host.clock.after(LONGEST_READ_MS, end);
      whenReady(
        () => storage.getItem(KEY),
        end,
        () => end(),
      );
    });
    return isOver ? undefined : (this.read = read);
  }

  async set(mocks: readonly Mock[]): Promise<string | undefined> {
    this.all = mocks;
    const { storage } = this.client.options;
    if (!storage) return "the app has given configure() no storage";
    try {
      await (mocks.length > 0 ? storage.setItem(KEY, JSON.stringify(mocks)) : storage.removeItem(KEY));
      return undefined;
    } catch {
      return "the app's storage failed";
    }
  }
}
