import type WebSocket from "ws";

const MAX_BACKLOG_BYTES = 256 * 1024;
// What a queued frame costs beyond its bytes, so that a flood of empty ones is held back too.
const FRAME_COST_BYTES = 256;
const NO_CODE = 1005;
const NO_CLOSE_FRAME = 1006;
const FLUSH_TIMEOUT_MS = 10_000;
export const LONGEST_STALL_MS = 60_000;

interface Message {
  readonly data: Buffer;
  readonly binary: boolean;
}

/**
 * Passes on all that `from` sends, and how it ends. Pings and pongs pass too, so that each end judges the other's
 * silence and not the relay's: both sockets must have `autoPong: false`. With `sift`, the messages that arrive
 * together go through it first.
 */
export function carry(from: WebSocket, to: WebSocket, sift?: (messages: Message[]) => Message[]): void {
  const arrived: Message[] = [];
  let backlog = 0;
  let lost = false;
  let stall: ReturnType<typeof setTimeout> | undefined;

  function forward(data: Buffer, write: (written: () => void) => void): void {
    if (to.readyState !== to.OPEN) return;
    backlog += data.length + FRAME_COST_BYTES;
    if (backlog > MAX_BACKLOG_BYTES) {
      from.pause();
      // A paused socket is not seen to close, so a reader that never came back would hold both for ever.
      stall ??= setTimeout(() => to.terminate(), LONGEST_STALL_MS);
    }
    write(() => {
      backlog -= data.length + FRAME_COST_BYTES;
      if (backlog > 0) return;
      clearTimeout(stall);
      stall = undefined;
      if (lost) to.terminate();
      else from.resume();
    });
  }

  function passOnArrived(): void {
    const messages = arrived.splice(0);
    for (const { data, binary } of sift?.(messages) ?? messages) {
      forward(data, (written) => to.send(data, { binary }, written));
    }
  }

  from.on("message", (data: Buffer, binary) => {
    arrived.push({ data, binary });
    if (!sift) passOnArrived();
    // Node reads its sockets before each round of immediates.
    else if (arrived.length === 1) setImmediate(passOnArrived);
  });
  from.on("ping", (data) => forward(data, (written) => to.ping(data, undefined, written)));
  from.on("pong", (data) => forward(data, (written) => to.pong(data, undefined, written)));
  from.on("close", (code, reason) => {
    passOnArrived();
    // It has to read the answer to its close frame.
    to.resume();
    if (code === NO_CODE) return to.close();
    if (code !== NO_CLOSE_FRAME) return to.close(code, reason);
    lost = true;
    if (backlog === 0) to.terminate();
    else setTimeout(() => to.terminate(), FLUSH_TIMEOUT_MS).unref();
  });
}
