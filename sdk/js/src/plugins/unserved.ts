/** The terminal's line for a version or a mode in which a plugin adds nothing to the app. */
export function cannotConnect(cause: string): string {
  return `[appduct] The app will not connect by itself, since ${cause}. For a page, run \`appduct relay\` and add its script tag.`;
}
