// The Tools panel: the list, by group, beside the tool that is open.

import { draw, empty, folded, h, loading, notice } from "./dom.js";
import { Listing, recall, remember, state } from "./state.js";
import { counted, number, printable } from "./text.js";
import { keepDraft, policyBadge, toolView } from "./tool-view.js";

const MOST_LISTED = 2000;
// With more tools than this, the groups start folded.
const MOST_UNFOLDED = 60;

/** Opens a tool, with an earlier call's input if one is given.
 * @param {string} name @param {import("./tool-view.js").Draft} [call] */
export function showTool(name, call) {
  remember("tool", name);
  if (call) keepDraft(call);
  location.hash = "tools";
  state.changed();
}

/** @returns {Panel} */
export function toolsPanel() {
  const listing = new Listing("tools.list");
  const view = toolView();
  /** @type {Map<string, boolean>} */
  const isUnfolded = new Map();
  const search = h("input", {
    type: "search",
    "aria-label": "Search the tools",
    placeholder: "Search the tools",
    maxlength: 256,
    spellcheck: "false",
    oninput: update,
  });
  const list = h("div", { class: "tool-list", onkeydown: moveFocus });
  const count = h("div", { class: "footer", role: "status" });
  const side = h("nav", { class: "side", "aria-label": "Tools" }, h("div", { class: "toolbar" }, search), list, count);
  const element = h("div", { class: "tools" });

  /** The arrow keys move within the list, so that Tab can leave it at once.
   * @param {KeyboardEvent} event */
  function moveFocus(event) {
    const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    if (!step) return;
    event.preventDefault();
    const stops = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("summary, details[open] button")]);
    stops[stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step]?.focus();
  }

  /** @param {ListedTool} tool */
  const entry = ({ name, summary, policy }) =>
    h(
      "button",
      { type: "button", tabindex: -1, "data-key": name, onclick: () => showTool(name) },
      h("span", { class: "name" }, name),
      policyBadge(policy),
      h("small", {}, printable(summary)),
    );

  /** @param {ListedTool[]} tools */
  function groups(tools) {
    const byGroup = Map.groupBy(tools, (tool) => tool.group ?? "");
    const names = [...byGroup.keys()].sort(
      (one, other) => Number(!one) - Number(!other) || one.localeCompare(other, "en", { numeric: true }),
    );
    return names.map((name, index) => {
      const members = byGroup.get(name) ?? [];
      const startsOpen = tools.length <= MOST_UNFOLDED || members.some((tool) => tool.name === recall("tool", ""));
      const group = folded(
        { open: (search.value ? undefined : isUnfolded.get(name)) ?? (startsOpen || names.length === 1) },
        [h("span", {}, name || "No group"), h("small", {}, number(members.length))],
        () => h("div", {}, ...members.map(entry)),
      );
      const summary = /** @type {HTMLElement} */ (group.firstChild);
      summary.tabIndex = index ? -1 : 0;
      summary.dataset.key = `group ${name}`;
      summary.onclick = () => isUnfolded.set(name, !group.open);
      return group;
    });
  }

  function update() {
    const session = /** @type {Session} */ (state.session);
    listing.follow(session, { filter: search.value, limit: MOST_LISTED });
    const { answer, error } = listing;
    if (!answer) {
      return draw(element, [listing.version], () => [
        error ? empty("The tools cannot be listed", error.message) : loading("the tools"),
      ]);
    }
    if (!session.toolCount && !answer.total) {
      return draw(element, "none", () => [
        empty("This app has no tools", "A tool shows here as soon as the app registers it."),
      ]);
    }
    draw(element, "listed", () => [side, view.element]);
    draw(list, listing.version, () => [
      error && error.type !== "connection_error" && !state.hasEnded && notice("bad", error.message),
      ...groups(answer.tools),
      !answer.total && h("p", { class: "empty" }, "No tool's name or description has this text."),
    ]);
    const total = counted(answer.total, "tool");
    const shown =
      answer.total > MOST_LISTED ? `The first ${number(MOST_LISTED)} of ${total}. Search for others.` : total;
    draw(count, shown, () => [shown]);
    const opened = recall("tool", "");
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    list.querySelector(`button[data-key="${CSS.escape(opened)}"]`)?.setAttribute("aria-current", "true");
    view.show(opened);
  }

  return { element, update };
}
