import type { Disposer } from "../types";
import { safely } from "./hooks";

export interface PendingRequest {
  readonly method: string;
  /** With no origin, where that is the page's own. */
  readonly url: string;
  /** When it began, by `performance.now()`. */
  readonly at: number;
  /** What a mock did to it. */
  mark?: "mocked" | "delayed by a mock";
}

/** The app's requests that have no answer yet. A fetch ends with its headers, and an XHR with its body. */
export class PendingRequests {
  private readonly requests = new Set<PendingRequest>();
  private readonly listeners = new Set<(request: PendingRequest) => void>();

  /** Oldest first. */
  list(): PendingRequest[] {
    return Array.from(this.requests);
  }

  /** Hears of each request as it begins and as it ends. `list()` is up to date by then. */
  onChange(listener: (request: PendingRequest) => void): Disposer {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  begin(request: PendingRequest): void {
    this.requests.add(request);
    this.tell(request);
  }

  end(request: PendingRequest): void {
    if (this.requests.delete(request)) this.tell(request);
  }

  private tell(request: PendingRequest): void {
    this.listeners.forEach((listener) => safely(() => listener(request)));
  }
}
