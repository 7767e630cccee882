import { createApi } from "../core/api";
import { Client } from "../core/client";
import type { Appduct, SessionStorage } from "../types";
import { standardHost } from "./standard";
import { webSocketTransport } from "./web-socket";

const LINK_IN_FRAGMENT = /[#&]appduct=[^&#]*/;

// Merely reading `sessionStorage` throws where storage is blocked.
const storage: SessionStorage = {
  getItem: (key) => sessionStorage.getItem(key),
  setItem: (key, value) => sessionStorage.setItem(key, value),
  removeItem: (key) => sessionStorage.removeItem(key),
};

/** Takes the link out of the address bar and the history, since it holds a token. */
function takeLink(): string | undefined {
  const link = LINK_IN_FRAGMENT.exec(location.hash)?.[0];
  if (link === undefined) return undefined;
  const url = new URL(location.href);
  url.hash = url.hash.replace(link, "").slice(1);
  history.replaceState(history.state, "", url);
  return link;
}

export function start(development: boolean): Appduct {
  const inPage = typeof document !== "undefined";
  const client = new Client({
    ...standardHost,
    development,
    device: { model: "Web", os: globalThis.navigator?.userAgent },
    storage: inPage ? storage : undefined,
    transport: webSocketTransport,
  });
  const api = createApi(client);
  if (!inPage) return api;

  Object.assign(window, { __APPDUCT__: { connect: api.connect, disconnect: api.disconnect, getState: api.getState } });
  addEventListener("hashchange", () => {
    const link = takeLink();
    if (link !== undefined) void api.connect(link);
  });
  const link = takeLink();
  // Waits for the page's own modules to add their listeners and options.
  void client.launch(new Promise((resolve) => setTimeout(() => resolve(link))));
  return api;
}
