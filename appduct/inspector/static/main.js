// The frame around the panels: the tabs, the chosen session, the theme, and word of what cannot be reached.

import { declaredEventsPanel } from "./declared-events.js";
import { button, byId, draw, empty, h, loading, notice, setText } from "./dom.js";
import { liveTimeline } from "./live-timeline.js";
import { ask, connect, takeToken } from "./server.js";
import { howToConnect, sessionsPanel } from "./sessions.js";
import { choose, keepRefreshing, merge, recall, refresh, remember, state } from "./state.js";
import { offerThemes } from "./theme.js";
import { toolsPanel } from "./tools.js";

const PANELS = [
  { id: "sessions", title: "Sessions", make: sessionsPanel },
  { id: "timeline", title: "Timeline", make: () => liveTimeline(state.merged ?? state.feed) },
  { id: "tools", title: "Tools", make: toolsPanel },
  { id: "events", title: "Declared events", make: declaredEventsPanel },
];

const picker = /** @type {HTMLSelectElement} */ (byId("session"));

/** The chosen session's panels, by id. Each is made when it is first shown.
 * @type {Map<string, Panel>} */
const panels = new Map();
let panelsSession = "";
let isTimelineMerged = false;
// No session has this id.
const ALL = "all sessions";

function update() {
  const { overview, session } = state;
  const chosen = PANELS.find(({ id }) => location.hash === `#${id}`) ?? PANELS[session ? 1 : 0];
  // From here on the panel stays, whatever sessions come and go.
  if (overview && !location.hash) history.replaceState(null, "", `#${chosen.id}`);
  document.title = [chosen.title, session?.alias, "appduct"].filter(Boolean).join(" · ");
  drawTabs(chosen.id);
  drawPicker(chosen.id);
  drawLink();
  draw(
    byId("banner"),
    [state.server, state.daemonProblem, overview?.otherVersion, state.hasEnded, session, chosen.id, !state.merged],
    () => [overview && banner(chosen.id)],
  );

  const heading = () => h("h1", { class: "unseen" }, chosen.title);
  const place = byId("panel");
  if (!overview) return draw(place, [state.server, state.daemonProblem], () => [heading(), beforeAnyAnswer()]);
  const needsSession = chosen.id !== "sessions" && !(chosen.id === "timeline" && state.merged);
  if (!session && needsSession) return draw(place, [chosen.id], () => [heading(), howToConnect()]);
  if (session && session.sessionId !== panelsSession) {
    panelsSession = session.sessionId;
    for (const { id } of PANELS.slice(1)) panels.delete(id);
  }
  if (isTimelineMerged !== (isTimelineMerged = Boolean(state.merged))) panels.delete("timeline");
  const panel = panels.get(chosen.id) ?? chosen.make();
  panels.set(chosen.id, panel);
  if (!panel.element.isConnected) {
    draw(place, [chosen.id, panelsSession, isTimelineMerged], () => [heading(), panel.element]);
    panel.shown?.();
  }
  panel.update();
}

/** @param {string} current */
function drawTabs(current) {
  const waiting = state.overview?.peers.filter((peer) => peer.state === "waiting").length ?? 0;
  draw(byId("tabs"), [current, waiting], () =>
    PANELS.map(({ id, title }) =>
      h(
        "a",
        { href: `#${id}`, "data-key": id, "aria-current": id === current && "page" },
        title,
        id === "sessions" &&
          waiting > 0 &&
          h("span", { class: "badge warn" }, String(waiting), h("span", { class: "unseen" }, " waiting")),
      ),
    ),
  );
}

/** @param {string} panel */
function drawPicker(panel) {
  const { session, hasEnded, overview } = state;
  const options = (overview?.sessions ?? []).map((each) => [
    each.sessionId,
    each.alias + (each.state === "active" ? "" : " (away)"),
  ]);
  if (session && hasEnded) options.unshift([session.sessionId, `${session.alias} (ended)`]);
  if (!session) options.push(["", "No session"]);
  // Sessions that have expired still have their timelines.
  if (panel === "timeline") options.push([ALL, "All sessions"]);
  const chosen = panel === "timeline" && state.merged ? ALL : session?.sessionId;
  picker.hidden = !overview || (!session && panel !== "timeline");
  draw(picker, [options, chosen], () =>
    options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)),
  );
}

function drawLink() {
  const whenOpen = state.daemonProblem ? ["bad", "No daemon"] : state.overview ? ["good", "Live"] : ["", "Connecting"];
  const [tone, text] = {
    connecting: ["", "Connecting"],
    open: whenOpen,
    gone: ["bad", "Offline"],
    refused: ["bad", "No access"],
  }[state.server];
  byId("link").className = `state ${tone}`;
  setText(byId("link"), text);
}

const startButton = () => button({ class: "primary" }, () => ask("daemon.start"), "Start the daemon");
const RUN_AGAIN = "Run `appduct ui` again, and open the URL that it prints.";

/** @param {string} panel */
function banner(panel) {
  if (state.server !== "open") return notice("bad", `The inspector has stopped. ${RUN_AGAIN}`);
  if (state.daemonProblem)
    return notice("bad", `${state.daemonProblem} This page goes on once it is back.`, startButton());
  if (state.overview?.otherVersion) {
    return notice("warn", `The daemon is of version ${state.overview.otherVersion}. Run \`appduct daemon restart\`.`);
  }
  if (panel === "sessions" || (panel === "timeline" && state.merged) || !state.session) return null;
  if (state.hasEnded)
    return notice(
      "warn",
      `The session of ${state.session.alias} has ended. What you see is what it left. Choose another at the top.`,
    );
  return (
    state.session.state === "suspended" && notice("warn", "The app is away. Its tools cannot run until it is back.")
  );
}

function beforeAnyAnswer() {
  if (state.server === "refused") {
    return empty("This tab has no valid token", "Open the whole URL that `appduct ui` printed. Each run has its own.");
  }
  if (state.server === "gone") return empty("The inspector has stopped", RUN_AGAIN);
  return state.daemonProblem ? empty("No daemon", state.daemonProblem, startButton()) : loading("sessions");
}

takeToken();
offerThemes(recall("isDark", undefined), (isDark) => remember("isDark", isDark));
merge(recall("isMerged", false));
state.changed = update;
picker.onchange = () => {
  const session = state.overview?.sessions.find((each) => each.sessionId === picker.value);
  merge(picker.value === ALL);
  if (session) choose(session);
  else update();
};
// A new URL that is pasted into this tab differs only in its fragment, and so loads nothing.
addEventListener("hashchange", () => (takeToken() ? location.reload() : update()));

update();
connect((server) => {
  state.server = server;
  void refresh();
});
void keepRefreshing();
