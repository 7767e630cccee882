import { parseObject } from "../core/json";

/**
 * Leaves out each call whose cancel is among the same messages, as after the dev server was stopped or busy. An app
 * would get them one at a time, and run the call. The daemon expects no answer to a call that it has cancelled.
 */
export function withoutCancelledCalls<Message extends { data: Buffer }>(messages: Message[]): Message[] {
  if (messages.length < 2 || !messages.some(({ data }) => data.includes('"tool_cancel"'))) return messages;
  const frames = messages.map(({ data }) => parseObject(data.toString()));
  const cancelled = new Set(frames.filter((frame) => frame?.type === "tool_cancel").map((frame) => frame?.id));
  return messages.filter((_, index) => frames[index]?.type !== "tool_call" || !cancelled.has(frames[index].id));
}
