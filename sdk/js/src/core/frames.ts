import { utf8Length } from "./text";

export const MAX_FRAME_BYTES = 262_144;

/** Frame fields whose values are already JSON text. Undefined ones are left out. */
export type EncodedFields = Record<string, string | undefined>;

/** Sends a frame of the current session, and says whether the socket took it. Throws if it is too large. */
export type Send = (type: string, fields: EncodedFields) => boolean;

export function buildFrame(type: string, sessionId: string, fields: EncodedFields): string {
  let frame = `{"type":"${type}","session_id":${JSON.stringify(sessionId)}`;
  for (const [key, json] of Object.entries(fields)) {
    if (json !== undefined) frame += `,"${key}":${json}`;
  }
  frame += "}";
  const mayBeTooLarge = frame.length * 3 > MAX_FRAME_BYTES;
  if (mayBeTooLarge && utf8Length(frame) > MAX_FRAME_BYTES) {
    throw new RangeError(`its frame is ${utf8Length(frame)} bytes, over the limit of ${MAX_FRAME_BYTES}`);
  }
  return frame;
}
