export interface PluginOptions {
  /** Whether the app's console, errors and requests are recorded, by calling `observe()`. Default: true. */
  observe?: boolean;
}

/** With `APPDUCT=off` a plugin adds nothing to a dev server. It still keeps tools out of a production build. */
export function isSwitchedOff(): boolean {
  return process.env.APPDUCT === "off";
}
