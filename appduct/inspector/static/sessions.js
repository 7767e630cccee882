// The Sessions panel: who is connected, who waits to be, and who may come back.

import { command } from "./commands.js";
import { button, codeBlock, confirm, draw, empty, h, icon, toast, withCode } from "./dom.js";
import { pair } from "./pairing.js";
import { ask } from "./server.js";
import { choose, merge, refresh, state } from "./state.js";
import { dayAndTime, number, printable } from "./text.js";

/** @type {Record<string, string>} */
const ABSENCES = {
  app_backgrounded: "In the background",
  app_closed: "Exited",
  connection_lost: "Connection lost",
  daemon_restart: "Not back yet",
};

/** Otherwise the sessions are as they were last seen. */
const isInTouch = () => state.server === "open" && !state.daemonProblem;

/** @returns {Panel} */
export function sessionsPanel() {
  const element = h("div", { class: "page" });
  const update = () => {
    const { sessions, peers, pairings } = /** @type {Overview} */ (state.overview);
    const shown = sessions.map((each) => [each.sessionId, each.alias, each.suspendReason, each.run, each.toolCount]);
    draw(
      element,
      [isInTouch(), shown, peers.map(({ peer, project, state }) => [peer, project, state]), pairings],
      () => [
        ...peers.filter((peer) => peer.state === "waiting").map(waitingPeer),
        sessions.length ? sessionTable(sessions) : howToConnect(),
        remembered(pairings, peers),
      ],
    );
  };
  return { element, update };
}

const pairButton = () => button({ class: "primary", "data-key": "pair" }, pair, icon("qr"), "Pair a device");

export function howToConnect() {
  /** @param {string} title @param {string} text @param {Child} step */
  const way = (title, text, step) => h("li", {}, h("h3", {}, title), h("p", {}, ...withCode(text)), step);
  return empty(
    "No app is connected",
    "An app shows up here as soon as it connects.",
    h(
      "ul",
      { class: "ways" },
      way(
        "A web or React Native project",
        "Run this in the project. It shows the one line that connects Vite, Next.js, Expo or Metro.",
        codeBlock("the init command", "appduct init"),
      ),
      way("A phone or a tablet", "Scan a QR code with a development build of your app.", pairButton()),
      way(
        "A Python program",
        "Make an `App` from `appduct.app`, register its tools, and connect.",
        codeBlock("the Python line", "app.connect()"),
      ),
      way("Just looking", "Start a small shop to try.", codeBlock("the demo command", command("demo --stay"))),
    ),
  );
}

/** @param {Peer} peer */
function waitingPeer({ peer, project }) {
  const allow = async () => {
    await ask("peers.allow", { peer });
    toast(`Allowed ${peer}`);
    await refresh();
  };
  return h(
    "div",
    { class: "notice warn" },
    h(
      "p",
      {},
      h("strong", {}, `A device at ${peer} is waiting to be allowed.`),
      h("br"),
      `It opened the dev server of ${printable(project)}. Allow it only if it is yours.`,
    ),
    button({ class: "primary", "aria-label": `Allow ${peer}`, "data-key": `allow ${peer}` }, allow, "Allow"),
  );
}

/** @param {string} selector @param {string} name */
function revokeButton(selector, name) {
  const revoke = async () => {
    const effect = h(
      "p",
      {},
      "It is disconnected and forgotten, with the events and logs that the daemon holds for it.",
    );
    if (!(await confirm(`Revoke ${name}?`, "Revoke", "Keep", effect))) return;
    await ask("sessions.revoke", { selector });
    toast(`Revoked ${name}`);
    await refresh();
  };
  return button({ class: "quiet danger", "aria-label": `Revoke ${name}`, "data-key": selector }, revoke, "Revoke");
}

/** @param {Record<string, string>} device */
const deviceName = (device) => printable(Object.values(device).join(" · "));

/** @param {string} title @param {Child} action @param {string[]} columns @param {Child[][]} rows */
function table(title, action, columns, rows) {
  const heads = [...columns, h("span", { class: "unseen" }, "Actions")].map((name) => h("th", { scope: "col" }, name));
  return h(
    "section",
    {},
    h("div", { class: "heading" }, h("h2", {}, title), action),
    h(
      "table",
      { class: "card", "aria-label": title },
      h("thead", {}, h("tr", {}, ...heads)),
      h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell))))),
    ),
  );
}

/** @param {Child} name @param {string} about */
const named = (name, about) => h("div", { class: "named" }, name, h("small", {}, about));

/** @param {Session} session */
function open(session) {
  merge(false);
  choose(session);
}

/** @param {Session} session */
function standing({ suspendReason }) {
  const [tone, text] = suspendReason ? ["warn", ABSENCES[suspendReason]] : ["good", "Active"];
  return isInTouch() ? h("span", { class: `state ${tone}` }, text) : h("span", { class: "state" }, "Unknown");
}

/** @param {Session[]} sessions */
function sessionTable(sessions) {
  const rows = sessions.map((session) => [
    named(
      h(
        "a",
        { href: "#timeline", "data-key": `open ${session.sessionId}`, onclick: () => open(session) },
        session.alias,
      ),
      deviceName(session.device),
    ),
    standing(session),
    number(session.run),
    number(session.toolCount),
    dayAndTime(session.suspendedAt ?? session.claimedAt),
    revokeButton(session.sessionId, session.alias),
  ]);
  return table("Sessions", pairButton(), ["App", "State", "Run", "Tools", "Since"], rows);
}

/** @param {Overview["pairings"]} pairings @param {Peer[]} peers */
function remembered(pairings, peers) {
  const rows = [
    ...pairings.map(({ sessionId, alias, device, lastUsedAt }) => [
      named(h("strong", {}, alias), deviceName(device)),
      `Paired, and last here at ${dayAndTime(lastUsedAt)}`,
      revokeButton(sessionId, alias),
    ]),
    ...peers
      .filter((each) => each.state === "allowed")
      .map(({ peer, project }) => [
        named(h("strong", {}, peer), printable(project)),
        "Allowed through a dev server",
        revokeButton(peer, peer),
      ]),
  ];
  return rows.length > 0 && table("May connect without asking", null, ["Device", "Why"], rows);
}
