// Reads the start of a body, and leaves the app's own use of it as it was.
import type { Clock } from "../core/host";
import { kindOf } from "../core/json";

export const TEXTUAL = /^$|^text\/|json|xml|urlencoded|graphql|javascript/i;

/** Hermes has no TextDecoder. */
function decodeUtf8(bytes: Uint8Array): string {
  const percent = (char: string) => `%${char.charCodeAt(0).toString(16)}`;
  return Array.from(bytes, (byte) => String.fromCharCode(byte))
    .join("")
    .replace(/[\xc0-\xff][\x80-\xbf]{0,3}|[\x80-\xbf]/g, (sequence) => {
      try {
        return decodeURIComponent(sequence.replace(/./g, percent));
      } catch {
        return "\ufffd";
      }
    });
}

/** Enough for more than `limit` characters, so that a cut can be told. */
export const bytesFor = (limit: number): number => 4 * (limit + 1);

/** The start of a text, a buffer or a blob, which is longer than `limit` if the whole is. */
export function startOf(data: unknown, limit: number): string | Promise<string> | undefined {
  if (typeof data === "string") return data.slice(0, limit + 1);
  const view = kindOf(data) === "ArrayBuffer" ? new Uint8Array(data as ArrayBuffer) : data;
  if (ArrayBuffer.isView(view)) {
    return decodeUtf8(new Uint8Array(view.buffer, view.byteOffset, Math.min(view.byteLength, bytesFor(limit))));
  }
  if (!(data instanceof Blob)) return undefined;
  // React Native's blobs have no text().
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve((reader.result as string | null) ?? "");
    reader.readAsText(data.slice(0, bytesFor(limit)));
  });
}

/** The same for the textual response of an XHR that is done. */
export function startOfXhr(xhr: XMLHttpRequest, limit: number): ReturnType<typeof startOf> {
  if (!TEXTUAL.test(xhr.getResponseHeader("content-type") ?? "") || xhr.response === null) return undefined;
  return startOf(xhr.responseType === "json" ? JSON.stringify(xhr.response) : xhr.response, limit);
}

/**
 * Reads a clone until it has over `limit` characters or `waitMs` have passed, and gives `take` all that it has after
 * each piece. Resolves to whether the body ended.
 */
export async function readCopy(
  copy: Body,
  { limit, waitMs, clock }: { limit: number; waitMs: number; clock: Clock },
  take: (text: string) => void,
): Promise<boolean> {
  // React Native's own bodies have no stream, and have come whole.
  if (!copy.body) return (take((await copy.text()).slice(0, limit + 1)), true);
  const [reader, decoder] = [copy.body.getReader(), new TextDecoder()];
  let isStopped = false;
  const stop = () => ((isStopped = true), void reader.cancel().catch(() => undefined));
  const cancelLimit = clock.after(waitMs, stop);
  try {
    for (let text = ""; text.length <= limit;) {
      const { value } = await reader.read();
      if (!value) return !isStopped;
      take((text += decoder.decode(value.subarray(0, bytesFor(limit)), { stream: true })));
    }
    return false;
  } finally {
    cancelLimit();
    stop();
  }
}
