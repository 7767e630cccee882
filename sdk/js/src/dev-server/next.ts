import { inspect } from "node:util";
import type { DevServer } from "../observe/observer";
import { isLibrary, parseFrames, type Frame } from "../observe/stacks";

/** Next maps a stack as an error is printed, with either bundler, and leaves out the frames of libraries. */
function mapFrame(frame: Frame): Frame {
  if (isLibrary(frame)) return frame;
  const { name, file, line, column } = frame;
  const printed = inspect(Object.assign(new Error(), { stack: `Error: \n    at f (${file}:${line}:${column})` }));
  const [mapped] = parseFrames(printed.split("\n", 2));
  return mapped ? { ...mapped, name } : { ...frame, file: `node_modules/${file}` };
}

export const nextServer: DevServer = {
  mapFrames: (frames) => new Promise((resolve) => resolve(frames.map(mapFrame))),
  // Its telemetry, and its look for a newer version.
  ownRequests: /^https:\/\/telemetry\.nextjs\.org\/|\/-\/(package\/next|npm\/v1\/security)\//,
};
