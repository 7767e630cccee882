import type { IncomingMessage } from "node:http";

const OF_THE_BUNDLER =
  /\/(@(vite|id|fs|react-refresh)\b|node_modules\/|_next\/(?!data\/)|__nextjs|\.well-known\/appspecific)/;
const FILE = /\.([cm]?[jt]sx?|vue|svelte|s?css|map|wasm|ico|svg|png|jpe?g|gif|webp|avif|woff2?)$/;
const LOADED_BY_THE_BROWSER = /^(script|style|image|font|manifest|audio|video|\w*worker)$/;

/** Whether it asks a dev server for a module, a style or the like, of which a page loads hundreds. */
export function isAsset({ url = "", method, headers }: IncomingMessage): boolean {
  const [path = ""] = url.split("?", 1);
  if (OF_THE_BUNDLER.test(path)) return true;
  return method === "GET" && (FILE.test(path) || LOADED_BY_THE_BROWSER.test(String(headers["sec-fetch-dest"])));
}
