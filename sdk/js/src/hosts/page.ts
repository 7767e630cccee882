import { createApi } from "../core/api";
import { Client } from "../core/client";
import type { Validator } from "../core/host";
import { countIn, parseObject } from "../core/json";
import { LINK_IN_FRAGMENT } from "../core/link";
import { Pairing } from "../core/pairing";
import { shareApi } from "../core/shared";
import { utf8Length } from "../core/text";
import { withObserve, type ObservingApi } from "../observe";
import { pagePlatform } from "../observe/page";
import { watchNavigation, whenScriptsHaveRun, navigation } from "./page-life";
import { testRunnerLinks, whenDelivered } from "./page-under-test";
import { standardHost } from "./standard";
import { placeOf, TabStorage } from "./tab-storage";
import { webSocketTransport } from "./web-socket";

const HANDOVER_KEY = "appduct:handover";

/** What a page that left before it was connected tells the next. */
interface Handover {
  link?: string | undefined;
  /** How many events it never sent. */
  unsent?: number;
  unsentLogs?: number;
  /** Under test, the JSON of the latest of those events. Elsewhere an app's payloads stay out of storage. */
  events?: string[];
}

function handOver(place: string, left: Handover = {}): Handover {
  try {
    const { link, unsent, unsentLogs, events } = parseObject(sessionStorage.getItem(HANDOVER_KEY + place) ?? "") ?? {};
    if (left.link || left.unsent || left.unsentLogs) sessionStorage.setItem(HANDOVER_KEY + place, JSON.stringify(left));
    else sessionStorage.removeItem(HANDOVER_KEY + place);
    return {
      link: typeof link === "string" ? link : undefined,
      unsent: countIn(unsent),
      unsentLogs: countIn(unsentLogs),
      events: Array.isArray(events) ? events.map(String) : [],
    };
  } catch {
    // Events that do not fit in the storage are still counted.
    if (left.events?.length) return handOver(place, { ...left, events: [] });
    // The session's own use of the storage reports this.
    return {};
  }
}

/** Takes the link out of the address bar and the history, since it holds a token. */
function takeLink(): string | undefined {
  const link = LINK_IN_FRAGMENT.exec(location.hash)?.[0];
  if (link === undefined) return undefined;
  const url = new URL(location.href);
  url.hash = url.hash.replace(link, "").slice(1);
  history.replaceState(history.state, "", url);
  return link;
}

/** Returns the link that the page was opened with, and passes on each later one. */
function watchAddressBar(open: (link: string) => void): string | undefined {
  const first = takeLink();
  const taken = new Set([first]);
  const look = () => {
    const link = takeLink();
    if (link !== undefined && !taken.has(link)) open(link);
    taken.add(link);
  };
  addEventListener("hashchange", look);
  // A router that read the address before this ran, as Next.js does, writes it back.
  navigation()?.addEventListener("currententrychange", () => queueMicrotask(look));
  return first;
}

/** Returns a function that reloads the page. */
function followPage(client: Client, pairing: Pairing, tab: TabStorage, isUnderTest: boolean): () => void {
  const { place } = tab;
  let unclaimedLink = watchAddressBar((link) => void pairing.openUrl(link));
  let launched = false;
  let staying = Promise.resolve();
  let stay: (() => void) | undefined;
  client.states.add((state) => (state === "active" || state === "closed") && (unclaimedLink = undefined));

  function launch(ready: Promise<void>): void {
    tab.recall();
    const { link, unsent = 0, unsentLogs, events = [] } = handOver(place);
    unclaimedLink ??= link;
    if (client.run.continued) client.run.renew();
    // A page that is back with events of its own would count them twice.
    if (client.run.events.posted === 0) client.run.events.restart(unsent - events.length);
    for (const json of events) client.run.events.post(json, utf8Length(json));
    if (client.run.logs.mark() === 0) client.run.logs.outbox.restart(unsentLogs);
    launched = false;
    // A link claims only once, so a page that may be gone before the ack leaves it to the next.
    const findLink = ready.then(() => unclaimedLink && staying.then(() => unclaimedLink));
    void pairing.launch(findLink).then(() => (launched = true));
  }

  const reload = watchNavigation({
    mayLeave(mayLeave) {
      if (!mayLeave && client.hasSaidGoodbye) {
        client.leave();
        launch(Promise.resolve());
      }
      client.hold(mayLeave);
      // Firefox closes a page's sockets as a navigation begins, and not as it ends.
      if (mayLeave && navigator.userAgent.includes("Firefox/")) client.sayGoodbyeEarly();
      if (mayLeave && !stay) staying = new Promise((resolve) => (stay = resolve));
      if (mayLeave) return;
      stay?.();
      stay = undefined;
    },
    left() {
      const wantedSession = client.source !== undefined || !launched;
      client.leave();
      tab.keep();
      if (!wantedSession) return;
      const { unsent } = client.run.events;
      const events = isUnderTest ? client.run.events.takeUnsent() : [];
      handOver(place, { link: unclaimedLink, unsent, unsentLogs: client.run.logs.outbox.unsent, events });
    },
    // Another page may have continued the session meanwhile, so this is a new run with the latest token.
    returned: () => client.state === "idle" && launch(Promise.resolve()),
  });
  launch(whenScriptsHaveRun());
  return reload;
}

let validator: Validator | undefined;
const loadValidator = () => validator ?? import("../validator").then((loaded) => (validator = loaded));

function create(development: boolean): ObservingApi {
  const tab = typeof document === "undefined" ? undefined : new TabStorage(placeOf(window), standardHost.uniqueId);
  const client = new Client({
    ...standardHost,
    loadValidator,
    development,
    isComputer: true,
    device: { model: "Web", os: globalThis.navigator?.userAgent },
    storage: tab,
    transport: webSocketTransport,
  });
  const pairing = new Pairing(client);
  const api = createApi(client, pairing);
  // A worker has no page.
  if (!tab) return withObserve(api, client, pagePlatform());
  const testLinks = testRunnerLinks();
  // A test runner's links say which page this is, on whichever origin it goes to.
  if (testLinks) pairing.useTestRunner(testLinks);
  else client.run.instance = tab;
  const { connect, disconnect, getState } = api;
  const delivered = () => testLinks && whenDelivered(client);
  Object.assign(window, { __APPDUCT__: { connect, disconnect, getState, delivered } });
  return withObserve(api, client, pagePlatform(), followPage(client, pairing, tab, testLinks !== undefined));
}

export const start = (development: boolean): ObservingApi => shareApi(() => create(development));
