import type { JsonObject } from "../core/json";
import { abridge } from "../core/text";
import { refusal } from "./refusal";

export const MAX_WAIT_MS = 30_000;
const DEFAULT_WAIT_MS = 3000;
const DIRECTIONS = ["up", "down", "left", "right", "top", "bottom"];

/** Each verb, with the fields that it needs. */
const VERBS = {
  click: [],
  fill: ["text"],
  select: ["option"],
  press: [],
  hover: [],
  scroll: [],
  goto: [],
  wait: [],
  gone: [],
} as const;
const OPTIONS = { text: "string", option: "string", on: "string", accept: "boolean", timeoutMs: "number" };

export interface Step {
  readonly verb: keyof typeof VERBS;
  /** The verb's own value: a target, a key, a direction or an address. */
  readonly argument: string;
  /** Absent for `goto`, and for `press` and a `scroll` in a direction unless they have `on`. */
  readonly target: string | undefined;
  /** For a `scroll` that does not bring its target into view. */
  readonly direction: string | undefined;
  /** What `fill` types, or the answer to a native prompt. */
  readonly text?: string;
  readonly option?: string;
  /** Whether a native dialog that the step opens is accepted. */
  readonly accept?: boolean;
  readonly timeoutMs: number;
}

/** Refuses all the steps if one is malformed, so that none runs. */
export function parseSteps(steps: JsonObject[]): Step[] {
  return steps.map((given, index) => {
    const refuse = (problem: string) => refusal(`Step ${index + 1} ${problem}. No step ran.`);
    const names = Object.keys(VERBS) as Step["verb"][];
    const [verb, ...others] = names.filter((name) => name in given);
    if (!verb || others.length > 0) throw refuse(`must have exactly one of ${names.join(", ")}`);
    const types: Record<string, string> = { ...OPTIONS, [verb]: "string" };
    for (const key of [...Object.keys(given), ...VERBS[verb]]) {
      if (!Object.keys(types).includes(key)) throw refuse(`has the unknown field ${abridge(key, 40)}`);
      if (typeof given[key] !== types[key]) throw refuse(`needs a ${types[key]} for ${key}`);
    }
    const argument = given[verb] as string;
    const { on, timeoutMs = DEFAULT_WAIT_MS, ...options } = given as Partial<Step> & { on?: string };
    if (verb === "press" ? !argument : !argument.trim()) throw refuse(`has an empty ${verb}`);
    if (timeoutMs < 0 || timeoutMs > MAX_WAIT_MS) throw refuse(`needs a timeoutMs from 0 to ${MAX_WAIT_MS}`);
    const direction = verb === "scroll" && DIRECTIONS.includes(argument) ? argument : undefined;
    const takesOn = verb === "press" || direction !== undefined;
    if (on !== undefined && !takesOn) throw refuse("has on, which is for press and for a scroll in a direction");
    const target = takesOn || verb === "goto" ? on : argument;
    return { ...options, verb, argument, target, direction, timeoutMs };
  });
}

/** Never with its text, which may be a password. */
export function describeStep({ verb, argument }: Step): string {
  return `${verb} ${abridge(argument, 80)}`;
}
