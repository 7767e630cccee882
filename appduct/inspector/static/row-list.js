// The timeline's list. Only the rows in view are in the document.

import { changesInBrief, stepsOf } from "./act.js";
import { badge, h } from "./dom.js";
import { severityOf } from "./entries.js";
import { compact } from "./json.js";
import { counted, duration, printable, timeOfDay } from "./text.js";

// As in panels.css.
const ROW_PX = 28;
const SPARE_ROWS = 8;
const MOST_CHARACTERS = 300;
const KEPT_AT_END = 8;

/** @type {Record<CallRow["caller"], string>} */
export const CALLERS = {
  cli: "the CLI",
  mcp: "an agent, over MCP",
  client: "a script or test",
  inspector: "the inspector",
};
const TONES = { ok: "good", error: "bad", denied: "bad", cancelled: "", unknown: "" };

/** @param {Row} row */
const outcomeOf = (row) => (row.kind !== "call" ? undefined : row.isLost ? "unknown" : row.outcome);

/** @param {CallRow} call */
export function outcomeBadge(call) {
  const outcome = outcomeOf(call);
  return outcome ? badge(TONES[outcome], outcome) : badge("busy", "running");
}

/** @param {Row} row */
export function titleOf(row) {
  if (row.kind === "relaunch") return `The app was launched again: run ${row.run}`;
  if (row.kind !== "gap") return row.name;
  if (row.dropped) return `${counted(row.dropped, row.of[0])} missing`;
  return `Gap in ${new Intl.ListFormat("en").format(row.of.map((kind) => `${kind}s`))}`;
}

/** @param {string} text */
const short = (text) => printable(text.slice(0, MOST_CHARACTERS));

/** @param {string} [json] */
const shortJson = (json = "") => short(compact(json.slice(0, MOST_CHARACTERS)));

/** Each has its share of the room, so that long args do not hide an error.
 * @param {string} asked @param {string} answer */
const exchange = (asked, answer) =>
  h("span", { class: "exchange" }, asked && h("span", {}, asked), answer && h("span", {}, `→ ${answer}`));

/** Names that are alike often differ at the end, so one that does not fit is cut before that.
 * @param {string} role @param {string} text */
function nameCell(role, text) {
  const letters = Array.from(short(text));
  const [start, end] = [letters.slice(0, -KEPT_AT_END).join(""), letters.slice(-KEPT_AT_END).join("")];
  return h("span", { class: role, title: start + end }, h("span", {}, start), h("span", {}, end));
}

/** What a row says, and what goes at its end.
 * @param {Row} row @param {LogRow} [cause] @returns {[Child, ...Child[]]} */
function cells(row, cause) {
  switch (row.kind) {
    case "call": {
      const steps = stepsOf(row).map(({ verb, target }) => `${verb} ${target}`);
      const args = short(steps.join("; ")) || shortJson(row.args ?? row.argsPreview).replace(/^{}$/, "");
      const told = row.error?.message ?? (steps.length && row.result ? changesInBrief(row.result) : "");
      const said = exchange(args, short(told) || shortJson(row.result ?? row.resultPreview));
      const took = h("span", {}, row.outcome && duration(row.durationMs));
      return [said, h("span", {}, row.caller), outcomeBadge(row), took];
    }
    case "event":
      return [row.payloadError ? short(row.payloadError) : shortJson(row.payload ?? row.payloadPreview)];
    case "log": {
      const { level, message, count } = row;
      const tone = level === "error" ? "bad" : level === "warn" ? "warn" : "plain";
      const said = cause ? exchange(short(message), short(`${cause.alias}: ${cause.message}`)) : short(message);
      return [said, Boolean(count) && `×${count}`, badge(tone, level)];
    }
    case "relaunch":
      return [""];
    case "gap":
      return [row.message];
  }
}

/** @param {Row} row @param {LogRow} [cause] */
function rowElement(row, cause) {
  const [said, ...end] = cells(row, cause);
  return h(
    "div",
    { role: "option", id: `row-${row.order}`, class: `row ${row.kind} ${severityOf(row)}` },
    h("span", { class: "time" }, timeOfDay(row.ts)),
    nameCell("alias", row.alias),
    h("span", { class: "kind" }, row.kind === "relaunch" ? "app" : row.kind),
    nameCell("name", titleOf(row)),
    h("span", { class: "said" }, said),
    h("span", { class: "end" }, ...end),
  );
}

export class RowList {
  /** @type {Row[]} */
  rows = [];
  /** Whether it keeps the newest row in view. */
  isFollowing = true;
  #sheet = h("div", { class: "sheet" });
  element = h("div", { class: "rows", role: "listbox", tabindex: 0, "aria-label": "Timeline" }, this.#sheet);
  /** @type {Row | undefined} */
  #selected;
  /** @type {Map<Row, {element: HTMLElement, news: unknown}>} */
  #drawn = new Map();
  #top = 0;
  #onSelect;
  #onMove;
  #causeOf;

  /** @param {(row: Row) => void} onSelect @param {() => void} onMove
   * @param {(row: Row) => LogRow | undefined} causeOf */
  constructor(onSelect, onMove, causeOf) {
    this.#causeOf = causeOf;
    this.#onSelect = onSelect;
    this.#onMove = onMove;
    this.element.onscroll = onMove;
    new ResizeObserver(() => (this.#selected && !this.isFollowing ? this.#reveal(this.#selected) : onMove())).observe(
      this.element,
    );
    this.element.onkeydown = (event) => this.#takeKey(event);
  }

  #end = () => Math.max(0, this.rows.length * ROW_PX - this.element.clientHeight);
  #isAtEnd = () => this.#top >= this.#end() - ROW_PX / 2;

  /** The browser forgets where an element was scrolled to when it leaves the document. */
  restore() {
    this.element.scrollTop = this.#top;
  }

  followIfAtEnd() {
    this.isFollowing ||= this.#isAtEnd();
  }

  goToEnd() {
    this.isFollowing = true;
    this.element.focus();
    this.#onMove();
  }

  /** @param {Row[]} rows @param {Row | undefined} selected */
  show(rows, selected) {
    const { element } = this;

    if (Math.abs(element.scrollTop - this.#top) >= 1) {
      this.#top = element.scrollTop;
      this.isFollowing = this.#isAtEnd();
    }
    // The row at the top stays where it is, though older ones are let go.
    const anchor = this.rows[Math.floor(this.#top / ROW_PX)];
    this.rows = rows;
    this.#selected = selected;
    this.#sheet.style.height = `${rows.length * ROW_PX}px`;
    const kept = anchor ? this.#indexOf(anchor) * ROW_PX + (this.#top % ROW_PX) : 0;
    this.#top = this.isFollowing ? this.#end() : Math.min(kept, this.#end());
    if (Math.abs(element.scrollTop - this.#top) >= 1) element.scrollTop = this.#top;
    this.#drawRows();
  }

  /** Of the row or, if it is not listed, of the next.
   * @param {Row} row */
  #indexOf(row) {
    const index = this.rows.findIndex((each) => each.order >= row.order);
    return index < 0 ? this.rows.length : index;
  }

  /** What may be learnt of a row after it is drawn.
   * @param {Row} row */
  #newsOf = (row) => outcomeOf(row) ?? this.#causeOf(row);

  #drawRows() {
    const first = Math.max(0, Math.floor(this.#top / ROW_PX) - SPARE_ROWS);
    const inView = this.rows.slice(first, first + Math.ceil(this.element.clientHeight / ROW_PX) + 2 * SPARE_ROWS);
    // An element stays for as long as its row does, or a click that spans an update would be lost.
    for (const [row, { element, news }] of this.#drawn) {
      if (inView.includes(row) && this.#newsOf(row) === news) continue;
      element.remove();
      this.#drawn.delete(row);
    }
    inView.forEach((row, index) => {
      let element = this.#drawn.get(row)?.element;
      if (!element) {
        element = rowElement(row, this.#causeOf(row));
        element.onmousedown = () => this.#select(row);
        this.#drawn.set(row, { element, news: this.#newsOf(row) });
        this.#sheet.insertBefore(element, this.#sheet.children[index] ?? null);
      }
      element.ariaSelected = String(row === this.#selected);
      element.ariaPosInSet = String(first + index + 1);
      element.ariaSetSize = String(this.rows.length);
    });
    this.#sheet.style.paddingTop = `${first * ROW_PX}px`;
    const active = this.#selected && this.#drawn.get(this.#selected)?.element.id;
    if (active) this.element.setAttribute("aria-activedescendant", active);
    else this.element.removeAttribute("aria-activedescendant");
  }

  /** @param {Row} row */
  #select(row) {
    this.isFollowing = false;
    this.#onSelect(row);
    // Only now is the list's height known, since the details may have opened under it.
    this.#reveal(row);
  }

  /** @param {Row} row */
  #reveal(row) {
    if (!this.element.isConnected) return;
    const top = this.#indexOf(row) * ROW_PX;
    this.element.scrollTop = this.#top = Math.max(Math.min(this.#top, top), top + ROW_PX - this.element.clientHeight);
    this.#onMove();
  }

  /** @param {KeyboardEvent} event */
  #takeKey(event) {
    const last = this.rows.length - 1;
    const page = Math.floor(this.element.clientHeight / ROW_PX);
    /** @type {Record<string, number>} */
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
      Enter: 0,
    };
    const step = steps[event.key];
    if (step === undefined || last < 0) return;
    event.preventDefault();
    const lastInView = Math.floor((this.#top + this.element.clientHeight) / ROW_PX) - 1;
    const from = this.#selected ? this.#indexOf(this.#selected) : Math.min(last, lastInView);
    const to = this.#selected || !Number.isFinite(step) ? from + step : from;
    this.#select(this.rows[Math.max(0, Math.min(last, to))]);
  }
}
