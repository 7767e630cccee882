import { messageOf } from "./errors";
import { MAX_CONTENT_BYTES } from "./frames";
import { encode, isObject, type JsonObject } from "./json";
import { holdsStandardSchema, isStandard, toJsonSchema, type Side } from "./schema";
import { findFlaw } from "./schema-flaws";
import { isText, MAX_TEXT, printable, utf8Length } from "./text";

const NAME = /^[\w-]{1,64}$/;
const GROUP = /^[\w-]{1,64}(\/[\w-]{1,64})?$/;
const HINTS = ["readOnlyHint", "destructiveHint", "idempotentHint"];
const NAME_RULE = "1 to 64 of a-z, A-Z, 0-9, _ and -";
const TEXT_RULE = `must be a string of 1 to ${MAX_TEXT} characters`;

export interface Descriptor {
  readonly name: string;
  /** The descriptor as it is sent. */
  readonly json: string;
  readonly bytes: number;
  /** Worth a warning in development. */
  readonly notes: readonly string[];
}

export function describeTool(tool: unknown, ownFields?: { builtin: true }): Descriptor {
  const reader = new Reader("tool", tool);
  const matches = (pattern: RegExp) => (value: unknown) => typeof value === "string" && pattern.test(value);
  const fields = {
    name: reader.required("name", matches(NAME), `must be ${NAME_RULE}`),
    description: reader.required("description", isText, TEXT_RULE),
    // With no schema at all, a tool would be listed as taking no arguments.
    input_schema: reader.schema("inputSchema", "input", { type: "object" }),
    output_schema: reader.schema("outputSchema", "output"),
    annotations: reader.optional("annotations", isAnnotations, `may hold only the booleans ${HINTS.join(", ")}`),
    timeout_ms: reader.optional("timeoutMs", isPositiveInteger, "must be a positive integer"),
    group: reader.optional("group", matches(GROUP), `must be one or two segments joined by /, each ${NAME_RULE}`),
  };
  reader.required("handler", (value) => typeof value === "function", "must be a function");
  return reader.finish({ ...fields, ...ownFields });
}

export function describeEvent(event: unknown): Descriptor {
  const reader = new Reader("event", event);
  return reader.finish({
    name: reader.required("name", isText, TEXT_RULE),
    description: reader.required("description", isText, TEXT_RULE),
    // A payload is posted as it is given, so it has the shape that goes into the schema.
    payload_schema: reader.schema("payloadSchema", "input"),
  });
}

function isAnnotations(value: unknown): boolean {
  const isHint = ([key, hint]: [string, unknown]) =>
    HINTS.includes(key) && ["boolean", "undefined"].includes(typeof hint);
  return isObject(value) && Object.entries(value).every(isHint);
}

function isPositiveInteger(value: unknown): boolean {
  return Number.isSafeInteger(value) && (value as number) > 0;
}

/** Takes the fields of one definition, throwing at the first that is wrong. */
class Reader {
  private readonly definition: JsonObject;
  private readonly subject: string;
  private readonly notes: string[] = [];

  constructor(kind: string, definition: unknown) {
    if (!isObject(definition))
      throw new TypeError(`Invalid ${kind}: expected an object with a name and a description.`);
    this.definition = definition;
    this.subject = isText(definition.name) ? `${kind} "${printable(definition.name)}"` : kind;
  }

  required(field: string, isValid: (value: unknown) => boolean, rule: string): unknown {
    return isValid(this.definition[field]) ? this.definition[field] : this.refuse(`${field} ${rule}`);
  }

  optional(field: string, isValid: (value: unknown) => boolean, rule: string): unknown {
    return this.definition[field] === undefined ? undefined : this.required(field, isValid, rule);
  }

  schema(field: string, side: Side, whenNotExported?: JsonObject): unknown {
    const isSchema = (value: unknown) => isStandard(value) || isObject(value);
    const schema = this.optional(field, isSchema, "must be a Standard Schema or a JSON Schema object");
    if (schema === undefined) return undefined;
    if (!isStandard(schema) && holdsStandardSchema(schema)) {
      this.refuse(
        `${field} is a plain object that holds schemas. Wrap them in your library's own, as in z.object({ … })`,
      );
    }
    let published: unknown;
    try {
      published = toJsonSchema(schema, side);
      if (published !== undefined && !encode(published).startsWith("{")) throw new TypeError("it is not an object");
    } catch (thrown) {
      this.refuse(`${field} cannot be written as JSON Schema: ${messageOf(thrown)}`);
    }
    const flaw = isStandard(schema) ? undefined : findFlaw(schema as JsonObject);
    if (flaw) this.refuse(`${field} ${printable(flaw)}`);
    if (published !== undefined) return published;
    this.notes.push(
      `The ${field} of ${this.subject} is checked, but agents cannot see it: it has no JSON Schema export. ` +
        "Use a schema that implements Standard JSON Schema, or a raw JSON Schema.",
    );
    return whenNotExported;
  }

  finish(fields: JsonObject): Descriptor {
    const json = encode(fields);
    const bytes = utf8Length(json);
    if (bytes > MAX_CONTENT_BYTES) {
      this.refuse(`with its schemas it is ${bytes} bytes, over the limit of ${MAX_CONTENT_BYTES}`);
    }
    return { name: fields.name as string, json, bytes, notes: this.notes };
  }

  private refuse(problem: string): never {
    throw new TypeError(`Invalid ${this.subject}: ${problem}.`);
  }
}
