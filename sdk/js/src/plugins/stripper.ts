/** The stripper holds Babel's parser, which a dev server should not wait for as it starts. */
export function stripper(): typeof import("../strip/index.js") {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return require("../strip/index.js") as typeof import("../strip/index.js");
}
