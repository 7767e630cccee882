import { parseObject } from "../core/json";
import { isText } from "../core/text";

const MAX_ID = 128;
const MAX_COUNT = 2 ** 48;
export const MAX_DEVICE_TEXT = 256;

/** The fields of a claim that are the app's to give. Its id, its token and any wish for a pairing are not. */
export interface Claim {
  run: string;
  instance?: string;
  posted?: number;
  logs_posted?: number;
  continued?: boolean;
  device_manufacturer?: string;
  device_model?: string;
  device_os?: string;
}

const isCount = (value: unknown) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= MAX_COUNT;
const isDeviceText = (value: unknown) => value === "" || isText(value, MAX_DEVICE_TEXT);

const OPTIONAL: Record<Exclude<keyof Claim, "run">, (value: unknown) => boolean> = {
  instance: (value) => isText(value, MAX_ID),
  posted: isCount,
  logs_posted: isCount,
  continued: (value) => typeof value === "boolean",
  device_manufacturer: isDeviceText,
  device_model: isDeviceText,
  device_os: isDeviceText,
};

/** The claim, or the reason to close with. It is checked here so that no link is made for one that would fail. */
export function readClaim(text: string): Claim | string {
  const frame = parseObject(text);
  if (!frame) return "invalid_json";
  if (frame.type !== "session_claim") return "expected_claim";
  const given = Object.entries(OPTIONAL).filter(([field]) => field in frame);
  if (frame.protocol_version !== 2 || !isText(frame.run, MAX_ID)) return "invalid_message";
  if (!given.every(([field, isValid]) => isValid(frame[field]))) return "invalid_message";
  return { run: frame.run, ...Object.fromEntries(given.map(([field]) => [field, frame[field]])) };
}
