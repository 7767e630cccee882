// What a development build's tools add to the watching of requests.
import type { Disposer } from "../types";
import type { PendingRequest } from "./pending";

export type FetchArgs = Parameters<typeof fetch>;

export interface Recorder {
  /** Before the platform has the arguments. */
  fetching(request: PendingRequest, args: FetchArgs): void;
  /** Before the app has the response. */
  fetched(request: PendingRequest, response: Response): void;
  sending(request: PendingRequest, xhr: XMLHttpRequest, body: unknown): void;
  loaded(request: PendingRequest, xhr: XMLHttpRequest): void;
  /** `line` is the message of its log. */
  ended(request: PendingRequest, line: string): void;
}

/** Each method gives undefined for a request that it leaves alone. Otherwise only it may `send` the request. */
export interface Mocker {
  fetch(request: PendingRequest, args: FetchArgs, send: () => Promise<Response>): Promise<Response> | undefined;
  /** The disposer is for when the app opens the object again. */
  xhr(request: PendingRequest, xhr: XMLHttpRequest, isAsync: boolean, send: () => void): Disposer | undefined;
}
