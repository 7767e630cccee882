// pino writes past the console. From 9.10 it publishes each line, after its own redaction, on this channel.
import { subscribe } from "node:diagnostics_channel";
import { frameLines } from "../core/errors";
import { isObject, parseObject } from "../core/json";
import type { LogLevel } from "../types";
import { format } from "./format";
import { safely } from "./hooks";
import type { Observer } from "./observer";

interface Line {
  arguments: [fields: unknown, message: unknown, level: number];
  result: string;
}

const IN_EVERY_LINE = ["level", "time", "pid", "hostname", "msg"];

function levelOf(number: number): LogLevel {
  if (number >= 40) return number >= 50 ? "error" : "warn";
  return number >= 30 ? "info" : "debug";
}

function record(observer: Observer, { arguments: args, result }: Line): void {
  const fields = parseObject(result);
  if (!fields) return;
  const { msg, err } = fields;
  const error = isObject(err) && typeof err.stack === "string" ? (err as unknown as Error & { type: string }) : null;
  const rest = Object.entries(fields).filter(([key]) => !IN_EVERY_LINE.includes(key) && !(error && key === "err"));
  const parts = [
    msg === error?.message ? undefined : msg,
    error ? `${error.type}: ${error.message}` : undefined,
    rest.length > 0 ? Object.fromEntries(rest) : undefined,
  ];
  const message = parts.flatMap((part) => (part === undefined ? [] : format([part]))).join(" ");
  observer.record({ name: "logging.pino", level: levelOf(args[2]), message }, error ? frameLines(error) : []);
}

export function watchPino(observer: Observer): void {
  subscribe("tracing:pino_asJson:end", (line) => safely(() => record(observer, line as Line)));
}
