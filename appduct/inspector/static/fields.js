// Form fields, made from a JSON Schema. The app checks the args, so a field checks only that it can be sent.

import { choice, labelled, shown, typed } from "./controls.js";
import { h } from "./dom.js";
import { asString, items, members, object } from "./json.js";
import { printable, printableLines } from "./text.js";

/**
 * @typedef {Map<string, string>} Schema Its keywords, each as JSON text.
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {(isNeeded: boolean) => string | undefined} text Its JSON, or nothing while it is left out.
 * @property {(json: string | undefined) => boolean} set False when it cannot hold that value.
 * @property {(json: string | undefined) => void} showDefault Takes the default that it has from what holds it.
 * @property {(isNeeded: boolean) => string} check Marks and returns its first problem, or nothing.
 */

// Past these, a value is edited as JSON.
const DEEPEST = 3;
const MOST_FIELDS = 200;
const MOST_CHOICES = 500;
const MOST_STEPS = 8;

/** @type {Record<string, string>} */
const EXAMPLES = {
  date: "2030-01-31",
  "date-time": "2030-01-31T09:30:00Z",
  time: "09:30:00",
  duration: "PT90M",
  decimal: "19.90",
  uuid: "123e4567-e89b-12d3-a456-426614174000",
};

/** @param {Schema} schema */
const unionOf = (schema) => ["anyOf", "oneOf", "allOf"].find((each) => schema.has(each)) ?? "";

/** Its own, or those of a union's members. One that is not known is empty.
 * @param {Schema} schema @returns {string[]} */
function typesOf(schema) {
  const own = [schema.get("type"), ...items(schema.get("type"))].flatMap((type) => asString(type) ?? []);
  if (own.length) return own;
  return items(schema.get(unionOf(schema))).map((each) => asString(members(each).get("type")) ?? "");
}

/** What a field takes, in words.
 * @param {Schema} schema @param {string[]} types @param {boolean} isNullable */
function kindOf(schema, types, isNullable) {
  const format = asString(schema.get("format"));
  const named =
    format ?? (types.length && types.every(Boolean) ? types.join(" or ") : schema.has("enum") ? "choice" : "JSON");
  const limits = [
    ["minimum", "from"],
    ["maximum", schema.has("minimum") ? "to" : "up to"],
  ].flatMap(([keyword, word]) => (schema.has(keyword) ? [`${word} ${schema.get(keyword)}`] : []));
  const example = format && Object.hasOwn(EXAMPLES, format) && `such as ${EXAMPLES[format]}`;
  return [isNullable ? `${named} or null` : named, example, limits.join(" ")];
}

/** @param {string} schema */
export function formFor(schema) {
  const maker = new FieldMaker(schema);
  const root = maker.resolve(schema);
  const group = maker.group(root, 0, true);
  const hasFields = group.element.children.length > 0;
  const describesOthers = ["properties", "anyOf", "oneOf", "allOf", "patternProperties"].some(
    (keyword) => members(root.get(keyword)).size + items(root.get(keyword)).length > 0,
  );
  const isOpenEnded = !hasFields && (describesOthers || (root.get("additionalProperties") ?? "false") !== "false");
  if (!hasFields) {
    group.element.append(
      h("p", { class: "muted" }, isOpenEnded ? "This schema makes no form." : "This tool names no args."),
    );
  }
  const showDefaults = () => group.showDefault(undefined);
  group.element.addEventListener("input", showDefaults);
  showDefaults();
  /** @param {string} json */
  const set = (json) => {
    const fits = group.set(json);
    showDefaults();
    return fits;
  };
  return { ...group, set, text: () => group.text(true) ?? "{}", isOpenEnded };
}

class FieldMaker {
  #root;
  #room = MOST_FIELDS;

  /** @param {string} root */
  constructor(root) {
    this.#root = root;
  }

  /** Follows local references, and takes "this or null" as this, marked `nullable`.
   * @param {string} text @returns {Schema} */
  resolve(text) {
    let schema = members(text);
    for (let step = 0; step < MOST_STEPS; step++) {
      const reference = asString(schema.get("$ref"));
      const keyword = unionOf(schema);
      const choices = items(schema.get(keyword)).filter((each) => members(each).get("type") !== '"null"');
      const target = reference ? this.#pointedAt(reference) : choices.length === 1 ? choices[0] : undefined;
      if (!target) break;
      if (typesOf(schema).includes("null")) schema.set("nullable", "true");
      schema.delete(reference ? "$ref" : keyword);
      schema = new Map([...members(target), ...schema]);
    }
    return schema;
  }

  /** @param {string} reference */
  #pointedAt(reference) {
    const [start, ...steps] = reference.split("/", MOST_STEPS);
    /** @type {string | undefined} */
    let found = start === "#" ? this.#root : undefined;
    for (const step of steps) found = members(found).get(step.replaceAll("~1", "/").replaceAll("~0", "~"));
    return found;
  }

  /** @param {Schema} schema @param {number} depth @param {boolean} isRequired @returns {Field} */
  group(schema, depth, isRequired) {
    const required = new Set(items(schema.get("required")).map(asString));
    const properties = [...members(schema.get("properties"))];
    const fits = properties.length <= this.#room;
    if (fits) this.#room -= properties.length;
    const fields = (fits ? properties : []).map(([name, text]) => ({
      name,
      ...this.#field(name, this.resolve(text), required.has(name), depth),
    }));

    const isFilled = () => fields.some((field) => field.text(false) !== undefined);
    /** @param {boolean} isNeeded */
    const text = (isNeeded) => {
      if (!isNeeded && !isFilled()) return undefined;
      const given = fields.map(({ name, text }) => /** @type {[string, string]} */ ([name, text(required.has(name))]));
      return object(given.filter(([, value]) => value));
    };
    return {
      element: h("div", { class: "fields" }, ...fields.map((field) => field.element)),
      text,
      set(json) {
        const given = members(json);
        const results = fields.map((field) => field.set(given.get(field.name)));
        const areKnown = [...given.keys()].every((key) => fields.some((field) => field.name === key));
        return (
          results.every(Boolean) && areKnown && (json === undefined || (json[0] === "{" && (isRequired || isFilled())))
        );
      },
      showDefault(json = schema.get("default")) {
        // An object's default is for the whole of it. Once any of it is sent, its members have their own.
        const given = members(isFilled() ? undefined : json);
        for (const field of fields) field.showDefault(given.get(field.name));
      },
      check(isNeeded) {
        const isUsed = isNeeded || isFilled();
        // Backwards, so that the focus ends on the first problem.
        const problems = fields.toReversed().map((field) => field.check(isUsed && required.has(field.name)));
        return problems.findLast(Boolean) ?? "";
      },
    };
  }

  /** @param {string} name @param {Schema} schema @param {boolean} isRequired @param {number} depth @returns {Field} */
  #field(name, schema, isRequired, depth) {
    const types = [...new Set(typesOf(schema))].filter((type) => type !== "null");
    const type = types.toSorted().join(" ");
    const isNullable = schema.get("nullable") === "true" || typesOf(schema).includes("null");
    const kind = [...kindOf(schema, types, isNullable), isRequired && "required"];
    const title = [
      h("span", { class: "mono" }, printable(name)),
      " ",
      h("small", {}, printable(kind.filter(Boolean).join(" · "))),
    ];
    const description = printableLines(asString(schema.get("description")) ?? "");

    const size = members(schema.get("properties")).size;
    if (type === "object" && size > 0 && size <= this.#room && depth < DEEPEST) {
      const group = this.group(schema, depth + 1, isRequired && !isNullable);
      const help = description && h("p", { class: "help" }, description);
      const element = h("fieldset", {}, h("legend", {}, ...title), help, group.element);
      if (!isNullable || !isRequired) return { ...group, element };
      // It cannot be left out, so with nothing filled in it is null.
      return {
        ...group,
        element,
        text: (isNeeded) => group.text(false) ?? (isNeeded ? "null" : undefined),
        set: (json) => group.set(json === "null" ? undefined : json),
        check: () => group.check(false),
      };
    }
    const choices =
      type === "boolean" ? ["true", "false"] : [...items(schema.get("enum")), schema.get("const") ?? []].flat();
    const control =
      choices.length && choices.length <= MOST_CHOICES ? choice(choices, isNullable) : typed(type, isNullable);
    return {
      ...labelled(name, title, description, isRequired, control),
      showDefault: (json = schema.get("default")) => control.hint(json === undefined ? "" : `Default: ${shown(json)}`),
    };
  }
}
