// The images in a value: objects such as `{"type": "image", "mimeType": "image/png", "data": "…"}`.

import { tokens } from "./json.js";

// Each format by how its base64 begins. SVG is not among them, since it can hold a script.
const FORMATS = { png: /^iVBORw0KGg/, jpeg: /^\/9j\//, gif: /^R0lGOD[dl]h/, webp: /^UklGR.{6}XRUJQ/ };
const MOST_IMAGES = 20;

/** @param {string} data */
function addressOf(data) {
  const digits = data.replace(/^data:[\w/]+;base64,|\s+/g, "");
  const format = Object.entries(FORMATS).find(([, start]) => start.test(digits))?.[0];
  return format && /^[A-Za-z0-9+/]+=*$/.test(digits) ? `data:image/${format};base64,${digits}` : undefined;
}

/** Their addresses, and the JSON with a label in place of each one's base64.
 * @param {string} json */
export function imagesIn(json) {
  /** @type {string[]} */
  const images = [];
  const all = json.includes('"image"') ? tokens(json) : [];
  /** For each object that is open, where its members' values are. @type {Map<string, number>[]} */
  const opened = [];
  for (const [index, token] of all.entries()) {
    if (token === "{") opened.push(new Map());
    if (token === ":") opened.at(-1)?.set(all[index - 1], index + 1);
    const members = token === "}" && opened.pop();
    if (!members || images.length === MOST_IMAGES) continue;
    const [type, mimeType, data] = ['"type"', '"mimeType"', '"data"'].map((key) => members.get(key) ?? -1);
    const address =
      all[type] === '"image"' && all[mimeType] && all[data]?.startsWith('"') && addressOf(JSON.parse(all[data]));
    if (address) all[data] = `"[image ${images.push(address)}]"`;
  }
  return { images, rest: all.join("") };
}
