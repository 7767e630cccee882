// The buttons that save the timeline on view as a report or a test.

import { button, h, toast } from "./dom.js";
import { isMark } from "./entries.js";
import { LANES } from "./recording.js";
import { ask, Refusal } from "./server.js";
import { timeOfDay } from "./text.js";

const FORMS = [
  ["html", "Report"],
  ["spec.ts", "Playwright test"],
  ["py", "pytest test"],
];
// Long enough for the browser to have read it.
const ADDRESS_LIFE_MS = 60_000;

/** @param {{selector?: string}} scope @param {Filter} filter @param {Row[]} [held] @returns {ReadTimeline} */
function rangeOf(scope, filter, held) {
  const kinds = LANES.filter((kind) => filter[kind]);
  // The daemon may still have what the page has let go.
  const limit = held?.reduce((sum, row) => sum + (row.kind === "gap" ? (row.dropped ?? 0) : Number(!isMark(row))), 0);
  if (!kinds.length || limit === 0) throw new Refusal("invalid_request", "There is nothing on view to export.");
  return { ...scope, kinds, name: filter.pattern || "*", text: filter.text, problems: filter.problems, limit };
}

/** @param {string} name @param {string} text */
function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, ADDRESS_LIFE_MS, href);
  toast(`Exported ${name}`);
}

/** @param {{selector?: string}} scope @param {string} alias @param {Filter} filter
 * @param {() => Row[] | undefined} held The rows on view, while newer ones are kept out. */
export function exportButtons(scope, alias, filter, held) {
  const images = h("input", { type: "checkbox" });
  /** @param {string} form */
  async function exportAs(form) {
    const text = await ask("export", { query: rangeOf(scope, filter, held()), form, images: images.checked });
    const name = `${alias}-${timeOfDay(Date.now()).slice(0, 8).replaceAll(":", "")}`;
    // pytest collects a file only by such a name.
    save(form === "py" ? `test_${name.replaceAll("-", "_")}.py` : `${name}.${form}`, text);
  }
  return h(
    "div",
    { class: "actions exports", role: "group", "aria-label": "Export" },
    "Export as",
    ...FORMS.map(([form, label]) => button({ title: `A .${form} file, redacted` }, () => exportAs(form), label)),
    h("label", { class: "tick" }, images, "with images"),
  );
}
