// A page has no test for a proxy but V8's stack frames, which know the type of `this` without asking the object.
import { MAX_DEPTH, MAX_PARTS } from "./format";
import { isReference, peek, peekKind, type Proxies } from "./peek";

/** About as many as one message can show. Any other is tested when it is reached. */
const MAX_AHEAD = 200;

const answers = new WeakMap<object, boolean>();
const typesOf = (_: Error, frames: { getTypeName(): string }[]) => frames.map((frame) => frame.getTypeName());

/** Each object is the `this` of one frame, the first innermost. Other engines return a string. */
function stackThrough(this: unknown, objects: object[], left: number): unknown {
  return left > 0 ? stackThrough.call(objects[left - 1], objects, left - 1) : new Error().stack;
}

/** A stack costs far more than one of its frames, so one serves many objects. */
function test(objects: object[]): void {
  const { stackTraceLimit, prepareStackTrace } = Error as { stackTraceLimit?: unknown; prepareStackTrace?: unknown };
  let types: unknown;
  if (typeof stackTraceLimit === "number" && Reflect.set(Error, "prepareStackTrace", typesOf)) {
    try {
      Reflect.set(Error, "stackTraceLimit", objects.length);
      types = stackThrough(objects, objects.length);
    } finally {
      Reflect.set(Error, "stackTraceLimit", stackTraceLimit);
      Reflect.set(Error, "prepareStackTrace", prepareStackTrace);
    }
  }
  // Where the engine does not tell, any object but an error may be one.
  objects.forEach((object, index) =>
    answers.set(object, Array.isArray(types) ? types[index] === "Proxy" : !(object instanceof Error)),
  );
}

function objectsIn(containers: readonly object[], room: number): object[] {
  const found: object[] = [];
  for (const container of containers) {
    const keys = peekKind(container) === "Object" ? Object.keys(container) : undefined;
    const length = Math.min((keys ?? (Array.isArray(container) ? container : [])).length, MAX_PARTS);
    for (let index = 0; index < length && found.length < room; index++) {
      const part = peek(container, keys?.[index] ?? index);
      if (isReference(part)) found.push(part);
    }
  }
  return found;
}

export const PAGE_PROXIES: Proxies = {
  mayBeOne(value) {
    if (!answers.has(value)) test([value]);
    return answers.get(value)!;
  },
  lookAhead(values) {
    let containers: object[] = [values];
    for (let depth = 0, room = MAX_AHEAD; depth <= MAX_DEPTH && containers.length > 0; depth++) {
      const level = objectsIn(containers, room);
      const untested = level.filter((object) => !answers.has(object));
      if (untested.length > 0) test(untested);
      room -= level.length;
      containers = level.filter((object) => !answers.get(object));
    }
  },
};
