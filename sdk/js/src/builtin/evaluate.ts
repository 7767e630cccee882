/* eslint-disable @typescript-eslint/no-implied-eval -- Running a caller's code is what this tool is for. */
import { boundary, describeThrown, messageOf } from "../core/errors";
import { isError, kindOf } from "../core/json";
import { abridge } from "../core/text";
import { format } from "../observe/format";
import { safely } from "../observe/hooks";
import { refusal } from "./refusal";
import type { Builtin } from "./tool";

const MAX_ANSWER = 16_000;
const COLLECTIONS = ["Set", "NodeList", "HTMLCollection"];

function refuseIfForbidden(): void {
  try {
    new Function("");
  } catch (thrown) {
    const cause =
      "HermesInternal" in globalThis
        ? "This build of Hermes cannot run code from text"
        : "The page's Content-Security-Policy forbids running code from text. Allow 'unsafe-eval' in development";
    throw refusal(`${cause}, or register a tool for the job. Nothing ran. (${abridge(messageOf(thrown), 200)})`);
  }
}

/** Code is an expression, or statements whose last gives the value, or an async function's body. It runs only once. */
function compile(code: string): () => unknown {
  // Hermes compiles no async arrow function.
  const asBody = (body: string) => (new Function(`return async function () {${body}\n}`) as () => () => unknown)();
  const expression = safely(() => asBody(`return (${code.replace(/;\s*$/, "")}\n)`));
  if (expression) return expression;
  const runScript = new Function("return eval(arguments[0])") as (script: string) => unknown;
  try {
    runScript(`throw 0;${code}`);
  } catch (thrown) {
    if (thrown === 0) return () => runScript(code);
  }
  return asBody(code);
}

/** Not its HTML, where React keeps what was typed in a password field. */
function describeElement({ localName, id, classList, textContent }: Element): string {
  const selector = localName + (id && `#${id}`) + Array.from(classList, (name) => `.${name}`).join("");
  return abridge(`<${selector}> ${textContent?.replace(/\s+/g, " ").trim()}`.trim(), 200);
}

function asJson(value: unknown): unknown {
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  if (typeof value === "function" || typeof value === "symbol" || isError(value)) return format([value]);
  if (typeof value !== "object" || value === null) return value;
  if (typeof Element === "function" && value instanceof Element) return describeElement(value);
  if (value instanceof Map) return Object.fromEntries(value);
  if (COLLECTIONS.includes(kindOf(value))) return Array.from(value as Iterable<unknown>);
  return ["Object", "Array", "Storage"].includes(kindOf(value)) ? value : format([value]);
}

/** JSON where it fits. Otherwise as a console would show it, which copes with any size and with circles. */
function show(value: unknown): unknown {
  if (typeof value === "string") return abridge(value, MAX_ANSWER);
  let room = MAX_ANSWER;
  function replace(key: string, part: unknown): unknown {
    const json = asJson(part);
    room -= key.length + 4 + (typeof json === "string" ? json.length : 4);
    if (room < 0) throw new RangeError();
    return json;
  }
  const json = safely(() => JSON.stringify(value, replace) ?? "null");
  return json === undefined ? abridge(format([value])) : JSON.parse(json);
}

async function evaluate(code: string): Promise<unknown> {
  refuseIfForbidden();
  let handler: () => unknown;
  try {
    handler = compile(code);
  } catch (thrown) {
    throw refusal(`${describeThrown(thrown).message}. Nothing ran.`);
  }
  // So that an error's frames end with the code's own.
  const run = (given: () => unknown) => boundary.appductCallsHandler({ handler: given }, undefined, undefined as never);
  const value = await run(handler);
  const isFunctionAlone = typeof value === "function" && /^\s*(async\b|function\b|\(\s*\)\s*=>)/.test(code);
  return show(isFunctionAlone ? await run(value as () => unknown) : value);
}

export const evaluateTool: Builtin = () => ({
  name: "evaluate",
  description: "Run JavaScript in the app, and await its value. Statements that use `await` need a `return`.",
  inputSchema: {
    type: "object",
    properties: { code: { type: "string", minLength: 1 } },
    required: ["code"],
    additionalProperties: false,
  },
  annotations: { destructiveHint: true },
  timeoutMs: 30_000,
  handler: ({ code }: { code: string }) => evaluate(code),
});
