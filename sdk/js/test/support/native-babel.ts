import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

export const locate = createRequire(import.meta.url).resolve;

/** Gives the project the Babel config of a React Native app. */
export function writeBabelConfig(projectDir: string): void {
  const babel = {
    presets: [locate("@react-native/babel-preset")],
    plugins: [locate("@babel/plugin-transform-export-namespace-from")],
  };
  writeFileSync(join(projectDir, "babel.config.js"), `module.exports = ${JSON.stringify(babel)};`);
}
