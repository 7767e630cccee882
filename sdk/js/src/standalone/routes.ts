// What `appduct relay` and its script agree on.

export const SCRIPT = "appduct.js";
/** The SDK as a module, which a file for tools gets for "appduct". It finds the script's client. */
export const SDK_MODULE = "page.development.mjs";
/** A page asks for this to say that its Content-Security-Policy blocks the socket. */
export const BLOCKED = "blocked.mjs";
/** The socket is under this path. */
export const FOR_OTHER_ORIGINS = "pages";
