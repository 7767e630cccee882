export interface PluginOptions {
  /** Whether the app's console, errors and requests are recorded, by calling `observe()`. Default: true. */
  observe?: boolean;
}
