// Activity over time. Each kind has its own line and scale, so one call shows beside a flood of events.

import { h, setText, svg } from "./dom.js";
import { PLOTTED_SECONDS } from "./recording.js";
import { counted, number, timeOfDay } from "./text.js";

const BARS = 120;
const HEIGHT = 12;
const SPANS = [120, 600, PLOTTED_SECONDS];
const KINDS = /** @type {const} */ (["call", "event", "log", "problem"]);

/** @param {import("./recording.js").Recording} recording @returns {Panel} */
export function activityPlot(recording) {
  const lines = KINDS.map((kind) => ({ kind, total: h("span", { class: "total" }), bars: svg("path", {}) }));
  const { endsAt } = recording;
  const start = h("span");
  /** @param {number} ms */
  const clock = (ms) => timeOfDay(ms).slice(0, 8);
  const element = h(
    "div",
    { class: "plot", role: "img" },
    ...lines.flatMap(({ kind, total, bars }) => [
      h("span", { class: "label" }, `${kind}s`),
      total,
      svg("svg", { class: kind, viewBox: `0 0 ${BARS} ${HEIGHT}`, preserveAspectRatio: "none" }, bars),
    ]),
    h("div", { class: "axis" }, start, h("span", {}, endsAt ? clock(endsAt) : "now")),
  );
  let plotted = "";

  function update() {
    const now = Math.floor((endsAt || Date.now()) / 1000);
    if (plotted === (plotted = `${now} ${recording.version}`)) return;
    const age = now - [...recording.activity.keys()].reduce((one, other) => Math.min(one, other), now);
    const span = SPANS.find((seconds) => age < seconds) ?? PLOTTED_SECONDS;
    /** @param {number} second */
    const barOf = (second) => Math.floor(second / (span / BARS));
    const said = lines.map(({ kind, total, bars }) => {
      const counts = new Array(BARS).fill(0);
      for (const [second, each] of recording.activity) {
        const bar = BARS - 1 - (barOf(now) - barOf(second));
        if (bar >= 0 && bar < BARS) counts[bar] += each[kind];
      }
      const most = Math.max(...counts, 2);
      const shapes = counts.map((count, x) =>
        count ? `M${x} ${HEIGHT}v${-2 - (count / most) * (HEIGHT - 2)}h.75V${HEIGHT}z` : "",
      );
      bars.setAttribute("d", shapes.join(""));
      const sum = counts.reduce((one, other) => one + other);
      const hasMissed = recording.missedAt[kind] > now - span;
      setText(total, number(sum) + (hasMissed ? "+" : ""));
      return (hasMissed ? "over " : "") + counted(sum, kind);
    });
    setText(start, endsAt ? clock(endsAt - span * 1000) : `${span / 60} min ago`);
    element.ariaLabel = `In the last ${span / 60} minutes: ${said.join(", ")}`;
  }

  return { element, update };
}
