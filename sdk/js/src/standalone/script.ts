// What the script tag loads, before the page's own scripts.
import { disconnect } from "appduct";
import { dialFromPage } from "../dev/dial";
import type { DevServer } from "../observe/observer";
import { mapBySourceMaps } from "../observe/source-maps";
import type { MapFrames } from "../observe/stacks";
import { BLOCKED, FOR_OTHER_ORIGINS } from "./routes";

/** The relay declares this around the script. */
declare const APPDUCT_RELAY: { origin: string; toolsFiles: string[] };

const SCRIPT_FILE = /\.m?js($|\?)/;
const { origin, toolsFiles } = APPDUCT_RELAY;
let mapScripts: MapFrames | undefined;

const pagesServer: DevServer = {
  root: `${location.origin}/`,
  // What the clients of webpack and Next.js ask for.
  ownRequests: /\.hot-update\.json$|^\/__nextjs_|\/_next\/static\//,
  // An inline script's file is the page, and to fetch that for a source map would run its view again.
  mapFrames(frames, observer) {
    const map = (mapScripts ??= mapBySourceMaps(observer));
    return Promise.all(frames.map(async (frame) => (SCRIPT_FILE.test(frame.file) ? (await map([frame]))[0] : frame)));
  },
};

const load = (name: string): Promise<unknown> => import(`${origin}/${name}`);

// Each further try would send the app's server another report.
addEventListener("securitypolicyviolation", ({ blockedURI, disposition }) => {
  if (disposition !== "enforce" || !blockedURI.startsWith(origin.replace(/^http/, "ws"))) return;
  disconnect();
  load(BLOCKED).catch(() => undefined);
});

const tools = Object.fromEntries(toolsFiles.map((name) => [name, () => load(name)]));
dialFromPage(`${origin}/${FOR_OTHER_ORIGINS}`, true, pagesServer, tools);
