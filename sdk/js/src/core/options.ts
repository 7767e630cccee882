import type { Device, Options } from "../types";
import { isObject } from "./json";
import { isPin } from "./link";
import { cut } from "./text";

const MAX_DEVICE_TEXT = 256;

export function checkOptions({ device, pins, storage, ...unknown }: Options): void {
  const refuse = (problem: string) => {
    throw new TypeError(`Invalid options: ${problem}.`);
  };
  // A misspelt `pins` must not leave the app trusting any link.
  for (const key of Object.keys(unknown)) refuse(`${key} is not one of device, pins and storage`);
  if (pins !== undefined && !(Array.isArray(pins) && pins.every(isPin))) {
    refuse("pins must be a list of strings, each sha256/ and a base64 digest");
  }
  const isOptionalString = (value: unknown) => value === undefined || typeof value === "string";
  if (device !== undefined && !(isObject(device) && Object.values(device).every(isOptionalString))) {
    refuse("device must be an object of strings");
  }
  const methods = ["getItem", "setItem", "removeItem"];
  if (storage !== undefined && !(isObject(storage) && methods.every((name) => typeof storage[name] === "function"))) {
    refuse(`storage must have the methods ${methods.join(", ")}`);
  }
}

export function describeDevice(fromHost: Device, fromApp: Device = {}): Device {
  const field = (name: keyof Device) => {
    const text = fromApp[name] ?? fromHost[name];
    return text && cut(text, MAX_DEVICE_TEXT);
  };
  return { manufacturer: field("manufacturer"), model: field("model"), os: field("os") };
}
