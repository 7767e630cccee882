import { parse } from "stacktrace-parser";
import { MAX_STACK } from "../core/logs";
import { safely } from "./hooks";

const MAX_LINE = 2048;
const MAX_FRAMES_READ = 32;
/** Where none of a stack is the app's, its top still says which library it was. */
const LIBRARY_FRAMES = 3;
const SDK = /node_modules[\\/](\.vite[\\/]deps[\\/])?appduct/;
const LIBRARY = /node_modules|^node:|(^|\/)@(vite\/|react-refresh)|InternalBytecode/;

/** Lines and columns count from 1. */
export interface Frame {
  readonly name: string;
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** Gives each frame's place in the source, or undefined where it has none. */
export type MapFrames = (frames: Frame[]) => Promise<(Frame | undefined)[]>;

export function parseFrames(lines: string[]): Frame[] {
  const text = lines.filter((line) => line.length <= MAX_LINE).slice(0, MAX_FRAMES_READ);
  return parse(text.join("\n")).flatMap(({ methodName, file, lineNumber, column }) => {
    const name = methodName.replace(/^<unknown>$|^async$|^(async )?Object\./, "");
    // What is left of "at async https://…" is the URL with that word before it.
    return file && lineNumber
      ? [{ name, file: file.replace(/^async /, ""), line: lineNumber, column: column ?? 1 }]
      : [];
  });
}

export function isLibrary({ file }: Frame): boolean {
  return LIBRARY.test(file);
}

/** One spelling for a file, which a stack may give as a URL, or with Windows' backslashes. */
function plainPath(file: string): string {
  const [, ofUrl] = /^file:\/\/(?:\/(?=\w:))?(.*)/.exec(file) ?? [];
  // Some bundlers write a file's URL without escaping it.
  return (ofUrl === undefined ? file : (safely(() => decodeURIComponent(ofUrl)) ?? ofUrl)).replace(/\\/g, "/");
}

/** The app's own frames, as "checkout (src/cart.ts:12:7)", with paths from `root`. */
export function describeFrames(frames: Frame[], root = "", rootInProject = ""): string[] {
  const own = frames.filter((frame) => !isLibrary(frame));
  const shown = own.length > 0 ? own : frames.filter(({ file }) => !SDK.test(file)).slice(0, LIBRARY_FRAMES);
  return shown.slice(0, MAX_STACK).map(({ name, file, line, column }) => {
    // Metro's URLs write their query after "//&".
    const path = plainPath(file.replace(/(\?|\/\/&).*/, ""));
    const rest = path.startsWith(plainPath(root)) ? path.slice(root.length) : undefined;
    const isUnderRoot = rest !== undefined && !/^\/|^[\w-]+:/.test(rest);
    const place = `${isUnderRoot ? rootInProject + rest : (rest ?? path)}:${line}:${column}`;
    return name ? `${name} (${place})` : place;
  });
}
