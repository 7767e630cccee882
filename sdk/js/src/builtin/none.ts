// What "#builtin" is in a build with no built-in tools. scripts/build.mjs names the file for each other build.
import type { Observer } from "../observe/observer";

export const offerBuiltins: (observer: Observer) => void = () => undefined;
