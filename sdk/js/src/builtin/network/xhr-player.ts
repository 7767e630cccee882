// Takes an XMLHttpRequest that was never sent through the states and events of one that was.
import { utf8Length } from "../../core/text";
import { safely } from "../../observe/hooks";
import type { Answer } from "./mocks";

export type Ending = "error" | "timeout" | "abort";

/** React Native's XMLHttpRequest takes only its own events, which these members make. */
interface NativeXhr {
  _hasError: boolean;
  _timedOut: boolean;
  _aborted: boolean;
  setReadyState(state: number): void;
}

export const headersFor = ({ type, text }: Answer): Record<string, string> => ({
  "content-length": String(utf8Length(text)),
  "content-type": type,
});

function responseAs(responseType: string, { text, type }: Answer): unknown {
  if (responseType === "json") return safely((): unknown => JSON.parse(text)) ?? null;
  if (responseType === "blob") return new Blob([text], { type });
  if (responseType === "arraybuffer") return new TextEncoder().encode(text).buffer;
  if (responseType !== "document") return text;
  return new DOMParser().parseFromString(text, "text/html");
}

export class XhrPlayer {
  private readonly covered = new Map<string, PropertyDescriptor | undefined>();
  private readonly native: NativeXhr | undefined;
  /** The app may abort it, or open it again, from any of its listeners. */
  private isOver = false;

  constructor(
    private readonly xhr: XMLHttpRequest,
    stopWaiting: () => void,
  ) {
    this.native = "setReadyState" in xhr ? (xhr as unknown as NativeXhr) : undefined;
    this.cover({
      abort: () => {
        stopWaiting();
        this.fail("abort");
        if (!this.covered.has("abort")) return;
        this.restore();
        xhr.abort();
        if (!this.native) this.cover({ readyState: xhr.UNSENT });
      },
    });
  }

  answer(answer: Answer, url: string): void {
    const { xhr } = this;
    const headers = headersFor(answer);
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    this.cover({
      status: answer.status,
      responseURL: url,
      getResponseHeader: (name: string) => headers[name.toLowerCase()] ?? null,
      getAllResponseHeaders: () => lines.join(""),
    });
    this.reach(xhr.HEADERS_RECEIVED);
    if (this.isOver) return;
    const isText = xhr.responseType === "" || xhr.responseType === "text";
    this.cover({ response: responseAs(xhr.responseType, answer), ...(isText && { responseText: answer.text }) });
    this.reach(xhr.LOADING);
    if (!this.isOver) this.fire("progress", utf8Length(answer.text));
    this.end("load", utf8Length(answer.text));
  }

  fail(ending: Ending): void {
    if (this.isOver) return;
    this.cover({ status: 0 });
    const flags = { _hasError: ending !== "abort", _timedOut: ending === "timeout", _aborted: ending === "abort" };
    if (this.native) Object.assign(this.native, flags);
    this.end(ending, 0);
  }

  /** Leaves the object as the platform has it. */
  restore(): void {
    this.isOver = true;
    this.covered.forEach((own, key) =>
      own ? Object.defineProperty(this.xhr, key, own) : Reflect.deleteProperty(this.xhr, key),
    );
    this.covered.clear();
  }

  fire(type: string, loaded = 0): void {
    if (this.native) return;
    this.xhr.dispatchEvent(new ProgressEvent(type, { loaded, total: loaded, lengthComputable: loaded > 0 }));
  }

  private end(type: string, bytes: number): void {
    if (this.isOver) return;
    this.isOver = true;
    this.reach(this.xhr.DONE);
    this.fire(type, bytes);
    this.fire("loadend", bytes);
  }

  private reach(readyState: number): void {
    if (this.native) return this.native.setReadyState(readyState);
    this.cover({ readyState });
    this.xhr.dispatchEvent(new Event("readystatechange"));
  }

  private cover(members: object): void {
    for (const [key, value] of Object.entries(members) as [string, unknown][]) {
      if (!this.covered.has(key)) this.covered.set(key, Object.getOwnPropertyDescriptor(this.xhr, key));
      Object.defineProperty(this.xhr, key, { value, configurable: true, writable: true });
    }
  }
}
