export interface PluginOptions {
  /** Whether the console, errors and requests of the app, and of Vite's or Next's server, are recorded. Default: true. */
  observe?: boolean;
}
