import { INSTANCE_KEY, SESSION_KEY } from "../core/memory";
import type { Instance } from "../core/run";
import { isText } from "../core/text";
import type { SessionStorage } from "../types";

/** Empty for the top page. The frames of one origin share a tab's storage, and each has a session of its own. */
export function placeOf(frame: Window): string {
  const { parent } = frame;
  if (parent === frame) return "";
  return `${placeOf(parent)}/${Array.from({ length: parent.length }, (_, index) => parent[index]).indexOf(frame)}`;
}

/** Merely reading `sessionStorage` throws where it is blocked, or is another origin's. */
function read(key: string, from: Window | null | undefined = window): string | undefined {
  try {
    return from?.sessionStorage.getItem(key) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Says whether the storage took it. */
function write(key: string, value: string): boolean {
  try {
    sessionStorage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

/** What one frame keeps in `sessionStorage`. The app may clear that at any time, so there is a copy in memory. */
export class TabStorage implements SessionStorage, Instance {
  private readonly copy = new Map<string, string>();

  constructor(
    readonly place: string,
    private readonly newId: () => string,
  ) {}

  /** Call it as the page starts, or comes back from the back/forward cache. */
  recall(): void {
    this.copy.clear();
    for (const key of [SESSION_KEY, INSTANCE_KEY]) {
      const value = read(key + this.place);
      if (value !== undefined) this.copy.set(key, value);
    }
    // `window.open` starts the new window with a copy of its opener's storage.
    const openersId = read(INSTANCE_KEY + this.place, (window.top?.opener as Window | null) ?? null);
    if (openersId === this.copy.get(INSTANCE_KEY)) this.copy.delete(INSTANCE_KEY);
  }

  /** Puts back what the app has cleared. Call it as the page leaves. */
  keep(): void {
    this.copy.forEach((value, key) => write(key + this.place, value));
  }

  id(): string | undefined {
    if (!isText(this.copy.get(INSTANCE_KEY), 128)) this.replace(this.newId());
    return this.copy.get(INSTANCE_KEY);
  }

  replace(id: string): void {
    // An id that the next load cannot have would make every reload look like another tab.
    if (write(INSTANCE_KEY + this.place, id)) this.copy.set(INSTANCE_KEY, id);
    else this.copy.delete(INSTANCE_KEY);
  }

  /** A frame with no session of its own starts from the top page's. */
  getItem(key: string): string | null {
    return this.copy.get(key) ?? sessionStorage.getItem(key + this.place) ?? sessionStorage.getItem(key);
  }

  setItem(key: string, value: string): void {
    sessionStorage.setItem(key + this.place, value);
    this.copy.set(key, value);
  }

  removeItem(key: string): void {
    this.copy.delete(key);
    sessionStorage.removeItem(key + this.place);
  }
}
