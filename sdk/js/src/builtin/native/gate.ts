// Metro folds this test before it looks for modules, so a release bundle holds none of the built-in tools.
import { offerBuiltins as offerNone } from "../none";

/* eslint-disable @typescript-eslint/no-require-imports */
export const { offerBuiltins } = __DEV__
  ? (require("./index") as typeof import("./index"))
  : { offerBuiltins: offerNone };
