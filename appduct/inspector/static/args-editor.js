// A call's args, as a form or as raw JSON. Neither view drops or changes what the other holds.

import { button, h, setText } from "./dom.js";
import { formFor } from "./fields.js";
import { compact, pretty, problemWith } from "./json.js";
import { Refusal } from "./server.js";

/** @param {string} schema @param {string} initial */
export function argsEditor(schema, initial) {
  const form = formFor(schema);
  const raw = h("textarea", { class: "mono", rows: 6, "aria-label": "The args as JSON", spellcheck: "false" });
  const remark = h("p", { class: "muted", role: "status" });
  const asForm = button({}, tryForm, "Form");
  const asJson = button({}, () => isRaw() || showRaw(form.text()), "JSON");
  const isRaw = () => !raw.hidden;

  function tryForm() {
    setText(remark, showForm(raw.value));
    if (remark.textContent) remark.scrollIntoView({ block: "nearest" });
  }

  /** @param {boolean} wantsRaw */
  function switchTo(wantsRaw) {
    raw.hidden = !wantsRaw;
    form.element.hidden = wantsRaw;
    asForm.ariaPressed = String(!wantsRaw);
    asJson.ariaPressed = String(wantsRaw);
  }

  /** @param {string} text */
  function showRaw(text) {
    raw.value = problemWith(text) ? text : pretty(text);
    switchTo(true);
  }

  /** Returns why it cannot, if it cannot.
   * @param {string} text */
  function showForm(text) {
    if (!isRaw()) return "";
    if (problemWith(text)) return `This is not JSON yet: ${problemWith(text)}`;
    if (!form.set(compact(text))) return "The form has no place for some of this, so it stays JSON.";
    switchTo(false);
    return "";
  }

  const text = () => (isRaw() ? raw.value : form.text());

  /** The args, once they can be sent. */
  function checked() {
    const problem = isRaw() ? problemWith(raw.value) : form.check(true);
    if (problem) throw new Refusal("validation_error", isRaw() ? `The input is not JSON: ${problem}` : problem);
    return text();
  }

  showRaw(initial);
  if (!form.isOpenEnded) showForm(initial);
  const views = h("div", { class: "segments", role: "group", "aria-label": "Edit the args as" }, asForm, asJson);
  const heading = h("div", { class: "heading" }, h("h3", {}, "Args"), views);
  return { element: h("div", { class: "stack" }, heading, form.element, raw, remark), text, checked };
}
