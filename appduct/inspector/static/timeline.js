// The Timeline panel: calls, events, logs, relaunches and gaps, in order.

import { Causes } from "./causes.js";
import { button, draw, empty, h, icon, loading, notice, setText, nameFilter } from "./dom.js";
import { holding, isMark, keyOf, severityOf } from "./entries.js";
import { activityPlot } from "./plot.js";
import { causesPart, rowHeading } from "./row-detail.js";
import { RowList } from "./row-list.js";
import { counted, glob, number } from "./text.js";

// The daemon's limit.
const MOST_SEARCHED = 256;
const KINDS = /** @type {const} */ ([
  ["call", "Calls"],
  ["event", "Events"],
  ["log", "Logs"],
]);
export const everything = () => ({ pattern: "", text: "", call: true, event: true, log: true, problems: false });

/** A relaunch always stays. A gap may hide a match, so only turning off its kinds leaves it out.
 * @param {Row[]} rows @param {Filter} filter @param {Set<string>} found */
function filtered(rows, filter, found) {
  const matches = glob(filter.pattern || "*");
  const hasText = holding(filter.text);
  return rows.filter((row) => {
    if (isMark(row)) return row.kind === "relaunch" || row.of.some((kind) => filter[kind]);
    if (!filter[row.kind] || (filter.problems && !severityOf(row)) || !matches(row.name)) return false;
    return !filter.text || found.has(keyOf(row)) || hasText(row);
  });
}

/** @param {TimelineSource} source @returns {Panel} */
export function timelinePanel({ feed, isMerged, filter, setFilter, partsOf, actions }) {
  const { recording } = feed;
  /** The rows as they were at the pause.
   * @type {Row[] | undefined} */
  let paused;
  /** @type {Row | undefined} */
  let opened;
  let listed = "";
  /** The recording's rows, with any that it has let go since the reader stopped following. */
  let kept = recording.rows;
  let causes = new Causes([]);
  const isOver = recording.endsAt !== undefined;

  /** @type {HTMLInputElement} */
  const pattern = nameFilter(() => setFilter({ pattern: pattern.value }));
  /** @type {HTMLInputElement} */
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search",
    maxlength: MOST_SEARCHED,
    spellcheck: "false",
    oninput: () => setFilter({ text: search.value }),
  });
  const switches = [...KINDS, /** @type {const} */ (["problems", "Problems only"])].map(([key, label]) => ({
    key,
    control: button({ class: `chip ${key}` }, () => setFilter({ [key]: !filter[key] }), label),
  }));
  const pause = button({ class: "pause", hidden: isOver }, () => {
    paused = paused ? undefined : [...kept];
    update();
  });
  const plot = activityPlot(recording);
  const list = new RowList(open, update, (row) => causes.of(row).at(0));
  // A report is read from its start.
  list.isFollowing = !isOver;
  const remark = h("div", { class: "remark" });
  const detail = h("aside", { class: "detail", "aria-label": "Row details", hidden: true });
  const count = h("span");
  const newest = button({ class: "quiet" }, () => list.goToEnd(), icon("down"), "Newest");
  const element = h(
    "div",
    {
      class: isMerged ? "timeline merged" : "timeline",
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && opened && close(),
    },
    h(
      "div",
      { class: "toolbar" },
      search,
      pattern,
      h("div", { class: "chips", role: "group", "aria-label": "Show" }, ...switches.map(({ control }) => control)),
      pause,
    ),
    plot.element,
    h("div", { class: "split" }, h("div", { class: "stream" }, list.element, remark), detail),
    h(
      "div",
      { class: "footer" },
      count,
      newest,
      actions?.(() => ((paused ?? kept) === recording.rows ? undefined : list.rows)),
    ),
  );

  /** @param {Row | undefined} row */
  function open(row) {
    opened = row;
    update();
  }

  function close() {
    open(undefined);
    list.followIfAtEnd();
    list.element.focus();
  }

  function nothingToShow() {
    if (!feed.hasRead) return loading("the timeline");
    if (JSON.stringify(filter) === JSON.stringify(everything())) {
      if (isOver) return empty("Nothing happened", "This range has no calls, events or logs.");
      return empty("Nothing has happened yet", "Calls, events and logs show here as they come, whoever makes them.");
    }
    const looser = `*${filter.pattern}*`;
    return empty(
      "Nothing matches",
      filter.pattern ? "A pattern matches a whole name, and `*` stands for any run of characters." : "",
      h(
        "div",
        { class: "actions" },
        /^[^*]+$/.test(filter.pattern) && button({}, () => setFilter({ pattern: looser }), `Try ${looser}`),
        button({}, () => setFilter(everything()), "Clear the filters"),
      ),
    );
  }

  function update() {
    if (pattern.value !== filter.pattern) pattern.value = filter.pattern;
    if (search.value !== filter.text) search.value = filter.text;
    for (const { key, control } of switches) control.ariaPressed = String(filter[key]);
    draw(pause, Boolean(paused), () => (paused ? [icon("play"), "Resume"] : [icon("pause"), "Pause"]));
    plot.update();

    detail.hidden = !opened;
    if (list.isFollowing) kept = recording.rows;
    const rows = paused ?? kept;
    const isLive = rows === recording.rows;
    const newestShown = rows.at(-1)?.order ?? 0;
    const wanted = JSON.stringify([filter, feed.finds, isLive ? recording.version : `held at ${newestShown}`]);
    if (wanted !== listed) causes = new Causes(rows);
    const [row, behind] = [opened, opened ? causes.of(opened) : []];
    draw(detail, [row, behind], () => (row ? [...rowHeading(row, close), causesPart(behind), ...partsOf(row)] : []));
    list.show(wanted === listed ? list.rows : filtered(rows, filter, feed.found(filter.text)), opened);
    listed = wanted;

    const isEmpty = list.rows.every(isMark);
    draw(remark, [isEmpty && filter, feed.hasRead, feed.problem], () => [
      feed.problem ? notice("bad", feed.problem) : isEmpty && nothingToShow(),
    ]);
    const held = counted(rows.length, "row");
    const shown = list.rows.length < rows.length ? `${number(list.rows.length)} of ${held}` : held;
    const unshown = `${paused ? "Paused" : "Held"}, with ${number(recording.total - newestShown)} new`;
    setText(count, isLive ? shown : `${shown} · ${unshown}`);
    newest.hidden = list.isFollowing;
  }

  return { element, update, shown: () => list.restore() };
}
