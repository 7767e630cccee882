// Maps a page's stack as Next's own overlay does, which serves Turbopack and webpack alike.
import type { Observer } from "../observe/observer";
import { isLibrary, type Frame } from "../observe/stacks";

const IN_THE_PAGE = { isServer: false, isEdgeServer: false, isAppDirectory: true };

/** Next.js 15.5 renamed `lineNumber` and `column`. */
interface Traced {
  originalStackFrame?: {
    file: string | null;
    line1?: number | null;
    column1?: number | null;
    lineNumber?: number | null;
    column?: number | null;
  } | null;
}

function questionOf({ name, file, line, column }: Frame) {
  const onDisk = file.replace(/^https?:.*?\/_next(?=\/static\/)/, () => `file://${process.env.__NEXT_DIST_DIR}`);
  return { file: onDisk, methodName: name, line1: line, column1: column, lineNumber: line, column, arguments: [] };
}

function frameOf({ name }: Frame, traced: Traced | undefined): Frame | undefined {
  const { file, line1, column1, lineNumber, column } = traced?.originalStackFrame ?? {};
  const line = line1 ?? lineNumber;
  return file && line ? { name, file, line, column: column1 ?? column ?? 1 } : undefined;
}

export async function askAtOnce(frames: Frame[], observer: Observer): Promise<(Frame | undefined)[]> {
  const body = JSON.stringify({ frames: frames.map(questionOf), ...IN_THE_PAGE });
  const response = await observer.fetchUnseen("/__nextjs_original-stack-frames", { method: "POST", body });
  const traced = (await response.json()) as { value?: Traced }[];
  return frames.map((frame, index) => frameOf(frame, traced[index]?.value));
}

/** For Next.js before 15.2. */
export function askByFrame(frames: Frame[], observer: Observer, base: string): Promise<(Frame | undefined)[]> {
  async function ask(frame: Frame): Promise<Frame | undefined> {
    if (isLibrary(frame)) return undefined;
    const fields = Object.entries({ ...questionOf(frame), ...IN_THE_PAGE }).map(([key, value]) => [key, String(value)]);
    const response = await observer.fetchUnseen(`${base}__nextjs_original-stack-frame?${new URLSearchParams(fields)}`);
    return response.status === 200 ? frameOf(frame, (await response.json()) as Traced) : undefined;
  }
  return Promise.all(frames.map(ask));
}
