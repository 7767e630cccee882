// An exported report: the Timeline panel, on entries that are in the page itself.

import { byId, fill, notice, setText } from "./dom.js";
import { Recording } from "./recording.js";
import { valueParts } from "./row-detail.js";
import { counted, printable } from "./text.js";
import { offerThemes } from "./theme.js";
import { everything, timelinePanel } from "./timeline.js";

/** @type {{title: string, entries: Entry[]}} */
const { title, entries } = JSON.parse(byId("report").textContent);
const recording = Recording.of(entries);
const filter = everything();

const panel = timelinePanel({
  feed: { recording, hasRead: true, problem: "", finds: 0, found: () => new Set() },
  isMerged: new Set(entries.map((entry) => entry.alias).filter(Boolean)).size > 1,
  filter,
  setFilter(changes) {
    Object.assign(filter, changes);
    panel.update();
  },
  partsOf: valueParts,
});

setText(byId("title"), (document.title = printable(title)));
if (recording.endsAt) setText(byId("when"), new Date(recording.endsAt).toLocaleDateString("en", { dateStyle: "long" }));
const gaps = entries.filter((entry) => entry.kind === "gap").length;
fill(
  byId("banner"),
  gaps > 0 && notice("warn", `This report has ${counted(gaps, "gap")}, where entries may be missing.`),
);
offerThemes();
fill(byId("panel"), panel.element);
panel.update();
