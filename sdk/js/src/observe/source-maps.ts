import { FlattenMap, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import type { Observer } from "./observer";
import { isLibrary, type Frame, type MapFrames } from "./stacks";

const MAX_MAPS = 50;
const MAP_COMMENT = "//# sourceMappingURL=";
const INLINE = /^data:[^,]*;base64,/;

async function loadMap(observer: Observer, script: string): Promise<TraceMap | undefined> {
  const download = async (url: string) => (await observer.fetchUnseen(url)).text();
  const code = await download(script);
  const at = code.lastIndexOf(MAP_COMMENT);
  if (at < 0) return undefined;
  const [reference = ""] = code.slice(at + MAP_COMMENT.length).split(/\s/, 1);
  if (INLINE.test(reference)) {
    // A page's Content-Security-Policy seldom lets it fetch a data URL.
    const binary = atob(reference.replace(INLINE, ""));
    const bytes = new Uint8Array(binary.length);
    // `Uint8Array.from` takes many times as long, and an answer waits for this.
    for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
    return new FlattenMap(new TextDecoder().decode(bytes), script);
  }
  const url = new URL(reference, script).href;
  return new FlattenMap(await download(url), url);
}

/** An inline script's frames name the page, and to download that again would run the server's view again. */
function isThePage(file: string): boolean {
  const addresses = [location.href, ...performance.getEntriesByType("navigation").map(({ name }) => name)];
  return addresses.some((address) => address.split("#")[0] === file.split("#")[0]);
}

/** Maps a page's frames by the source maps that its own server's scripts name, as Vite's and esbuild's do. */
export function mapBySourceMaps(observer: Observer): MapFrames {
  const maps = new Map<string, Promise<TraceMap | undefined>>();

  async function mapFrame(frame: Frame): Promise<Frame | undefined> {
    const { file, line, column } = frame;
    if (isLibrary(frame) || !file.startsWith(`${observer.devServer?.origin ?? location.origin}/`)) return undefined;
    if (isThePage(file)) return undefined;
    if (!maps.has(file)) {
      if (maps.size === MAX_MAPS) maps.clear();
      // The server may be back by the next error.
      const loading = loadMap(observer, file).catch(() => void maps.delete(file));
      maps.set(file, loading);
    }
    const map = await maps.get(file);
    const found = map && originalPositionFor(map, { line, column: Math.max(column - 1, 0) });
    if (!found?.source) return undefined;
    // Vite serves a file from outside its root under /@fs.
    const path = decodeURIComponent(new URL(found.source, file).pathname).replace(/^.*\/@fs(\/(?=\w:)|(?=\/))|^\//, "");
    return { name: frame.name, file: path, line: found.line, column: found.column + 1 };
  }

  return (frames) => Promise.all(frames.map(mapFrame));
}
