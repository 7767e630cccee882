// The Declared events panel: what the app says that it may post, and how many of each have been seen.

import { waitCommand } from "./commands.js";
import { button, codeBlock, draw, empty, folded, h, jsonBlock, loading, part, setText, nameFilter } from "./dom.js";
import { showEvents } from "./live-timeline.js";
import { Listing, state } from "./state.js";
import { counted, glob, number, printable, printableLines, timeOfDay } from "./text.js";

const MOST_LISTED = 500;
const MOST_UNDECLARED = 50;

/** @returns {Panel} */
export function declaredEventsPanel() {
  const { recording } = state.feed;
  const listing = new Listing("events.list");
  const pattern = nameFilter(update);
  const title = h("h2");
  const declared = h("div");
  const undeclared = h("section");
  const about = h("p", { class: "muted" });
  const element = h(
    "div",
    { class: "page" },
    h("section", {}, h("div", { class: "heading" }, title, pattern), declared, about),
    undeclared,
  );

  /** An entry that is drawn again would lose its place, and whether it is open.
   * @type {Map<string, {element: HTMLDetailsElement, inputs: string}>} */
  const entries = new Map();

  /** @param {Parameters<typeof entry>[0]} event */
  function keptEntry(event) {
    const [before, inputs] = [entries.get(event.name), JSON.stringify(event)];
    if (before?.inputs === inputs) return before.element;
    const element = entry(event, before?.element.open);
    entries.set(event.name, { element, inputs });
    return element;
  }

  /** @param {Omit<DeclaredEvent, "signature"> & {signature?: string}} event @param {boolean} [open] */
  function entry({ name, description, signature = "", schema }, open) {
    const shape = signature.startsWith(name) ? signature.slice(name.length) : ` ${signature}`;
    const summary = [
      h(
        "span",
        { class: "named" },
        h("span", { class: "mono" }, h("strong", {}, printable(name)), printable(shape)),
        description && h("small", { class: "prose" }, printableLines(description)),
      ),
      h("span", { class: "seen", "data-name": name }, h("strong"), h("small")),
    ];
    return folded({ open }, summary, () =>
      h(
        "div",
        { class: "stack" },
        schema
          ? part("Payload schema", jsonBlock("the schema", schema))
          : h("p", { class: "muted" }, "It has no schema."),
        part("Wait for one", codeBlock("the command", waitCommand(state.session?.alias ?? "", name))),
        button({}, () => showEvents(name), "Show in the timeline"),
      ),
    );
  }

  /** @param {Parameters<typeof entry>[0][]} events */
  const card = (events) => h("div", { class: "card declared" }, ...events.map(keptEntry));

  function listed() {
    const { answer, error } = listing;
    if (!answer) return error ? empty("The events cannot be listed", error.message) : loading("the events");
    if (answer.total) return card(answer.events);
    if (pattern.value)
      return empty(
        "No declared event matches",
        "Type part of a name, or a whole one in which `*` is any run of characters.",
      );
    return empty(
      "This app declares no events",
      "Declaring an event tells agents its name and its payload, so that they need not guess.",
    );
  }

  function update() {
    const name = pattern.value.includes("*") ? pattern.value : `*${pattern.value}*`;
    listing.follow(/** @type {Session} */ (state.session), { name, limit: MOST_LISTED });
    const { events = [], total = 0 } = listing.answer ?? {};
    const all = counted(total, "declared event");
    setText(title, !total ? "Declared events" : total > MOST_LISTED ? `The first ${MOST_LISTED} of ${all}` : all);
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    const focusedName = [...entries].find(([, { element }]) => element.contains(focused))?.[0];
    draw(declared, total ? events : [listing.version, Boolean(pattern.value)], () => [listed()]);

    const names = new Set(events.map((event) => event.name));
    const isWhole = listing.answer && total === events.length;
    const others = isWhole ? [...recording.seen.keys()].filter(glob(name)).filter((each) => !names.has(each)) : [];
    const some = others.slice(0, MOST_UNDECLARED);
    const heading = `Seen, but not declared${others.length > some.length ? `: the first ${some.length}` : ""}`;
    draw(undeclared, [some, heading], () =>
      some.length
        ? [
            h("div", { class: "heading" }, h("h2", {}, heading)),
            card(some.map((name) => ({ name, description: "", schema: "" }))),
          ]
        : [],
    );

    if (focusedName !== undefined && focused !== document.activeElement) {
      const again = focused.isConnected ? focused : entries.get(focusedName)?.element.querySelector("summary");
      again?.focus({ preventScroll: true });
    }
    for (const [name, { element }] of entries) if (!element.isConnected) entries.delete(name);

    for (const cell of element.querySelectorAll(".seen")) {
      const { count = 0, ts = 0 } = recording.seen.get(cell.getAttribute("data-name") ?? "") ?? {};
      setText(cell.children[0], `${number(count)}${recording.hasUncounted ? "+" : ""} seen`);
      setText(cell.children[1], count ? `last at ${timeOfDay(ts).slice(0, 8)}` : "");
      cell.classList.toggle("muted", !count);
    }
    const gaps = recording.hasUncounted ? " Some were missed, so each may be higher." : "";
    setText(
      about,
      total ? `Counts start with the events that the daemon held when this page opened the session.${gaps}` : "",
    );
  }

  return { element, update };
}
