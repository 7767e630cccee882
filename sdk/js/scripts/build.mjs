// Builds the package: one bundle for each entry in the "exports" of the package.json at the repository's root.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const SDK = fileURLToPath(new URL("..", import.meta.url));
const OUT = "../../build/js";
const NODE_IS_DEVELOPMENT = 'process.env.NODE_ENV !== "production"';
const bundledPackages = new Set();

/** The plugins share one copy each of the relay, the server's session and the stripper, which hold ws and Babel's parser. */
const shareLargeParts = {
  name: "share",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\.\/(relay|dev-server|strip)\/index\.js$/ }, ({ path }) => ({
      path: `./${path.split("/")[1]}.js`,
      external: true,
    })),
};

/** The fixture's errors must be of the classes that a test imports from the client. */
const shareErrors = {
  name: "share errors",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/errors$/ }, ({ resolveDir }) =>
      resolveDir.endsWith("client") ? { path: "./client.js", external: true } : undefined,
    ),
};

/** The hosts share one validator for each format, which they load on first use. */
const shareValidator = {
  name: "share validator",
  setup: ({ onResolve, initialOptions }) =>
    onResolve({ filter: /^\.\.\/validator$/ }, () => ({
      path: `./validator.${initialOptions.format === "esm" ? "mjs" : "js"}`,
      external: true,
    })),
};

async function bundle(file, source, options) {
  const { metafile } = await build({
    absWorkingDir: SDK,
    entryPoints: [`src/${source}`],
    outfile: `${OUT}/${file}`,
    format: file.endsWith(".mjs") ? "esm" : "cjs",
    bundle: true,
    // "node" leaves process.env.NODE_ENV alone, and lists a CommonJS file's exports where `import` finds them.
    platform: "node",
    target: "es2020",
    external: ["appduct", "react", "react-native", "@playwright/test"],
    // Without these, ws looks for optional native add-ons.
    define: { "process.env.WS_NO_BUFFER_UTIL": "true", "process.env.WS_NO_UTF_8_VALIDATE": "true" },
    plugins: [shareLargeParts, shareValidator],
    metafile: true,
    ...options,
  });
  for (const input of Object.keys(metafile.inputs)) {
    const directory = /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0];
    if (directory) bundledPackages.add(directory);
  }
}

/**
 * Gives a file of its own to each module that the built-in tools load late, with `import()` or `require()`. It is
 * self-contained, so it must share no state with the SDK but what is passed to it.
 */
function loadLate(kind, extension) {
  const setup = ({ onResolve }) =>
    onResolve({ filter: /^\./ }, async (wanted) => {
      const source = relative(`${SDK}src`, join(wanted.resolveDir, wanted.path)).split(sep);
      if (wanted.kind !== kind || source[0] !== "builtin") return undefined;
      const file = `${source.join("-")}.${extension}`;
      await bundle(file, `${source.join("/")}.ts`);
      return { path: `./${file}`, external: true };
    });
  return { name: "load late", setup };
}

const NO_BUILTINS = { source: "none.ts", plugins: [] };
const PAGE_BUILTINS = { source: "page/index.ts", plugins: [loadLate("dynamic-import", "mjs")] };
const NATIVE_BUILTINS = { source: "native/gate.ts", plugins: [loadLate("require-call", "js")] };

function live(file, host, isDevelopment, builtins = NO_BUILTINS) {
  return bundle(file, "index.ts", {
    alias: { "#host": `./src/hosts/${host}.ts`, "#builtin": `./src/builtin/${builtins.source}` },
    plugins: [shareLargeParts, shareValidator, ...builtins.plugins],
    banner: { js: `"use strict";\nconst IS_DEVELOPMENT = ${isDevelopment};` },
    // Jest cannot run an `import()`.
    supported: { "dynamic-import": file.endsWith(".mjs") },
    minifySyntax: host === "node",
  });
}

/** For hosts with no "development" export condition. Bundlers fold the test, and drop the other branch. */
function chooser(host, isLive) {
  const choose = (file) => `{\n  module.exports = require("./${file}");\n}`;
  writeFileSync(`${OUT}/${host}.js`, `if (${isLive}) ${choose(`${host}.live.js`)} else ${choose("inert.js")}\n`);
}

function licenceOf(directory) {
  const file = readdirSync(directory).find((name) => /^licen[cs]e/i.test(name));
  const { name, license, author } = JSON.parse(readFileSync(`${directory}/package.json`, "utf8"));
  // Some packages only name their licence.
  const text = file ? readFileSync(`${directory}/${file}`, "utf8") : `${license} licence. By ${author}.\n`;
  return `# ${name}\n\n${text}`;
}

process.chdir(SDK);
rmSync(OUT, { recursive: true, force: true });
await Promise.all([
  bundle("inert.js", "inert.ts"),
  bundle("inert.mjs", "inert.ts"),
  live("page.development.mjs", "page", "true", PAGE_BUILTINS),
  live("page.live.mjs", "page", "false"),
  live("page.live.js", "page", "true"),
  live("node.live.js", "node", NODE_IS_DEVELOPMENT),
  live("react-native.live.js", "react-native", "__DEV__", NATIVE_BUILTINS),
  ...["js", "mjs"].map((extension) =>
    bundle(`validator.${extension}`, "validator/index.ts", { minify: true, inject: ["src/validator/url.ts"] }),
  ),
  bundle("react.js", "react.ts"),
  bundle("react.mjs", "react.ts"),

  bundle("relay.js", "relay/index.ts", { minifySyntax: true }),
  bundle("dev-server.js", "dev-server/index.ts", { minifySyntax: true }),
  bundle("strip.js", "strip/index.ts"),
  bundle("vite.mjs", "plugins/vite.mts"),
  ...[
    "metro",
    "metro-transformer",
    "next",
    "next-loader",
    "next-entry-loader",
    "next-hot-loader",
    "next-start-loader",
  ].map((name) => bundle(`${name}.js`, `plugins/${name}.ts`)),
  ...["native", "page"].map((name) => bundle(`${name}-prelude.js`, `dev/${name}-prelude.ts`)),
  bundle("dev.mjs", "dev/page.ts"),
  ...["next", "vite"].map((name) => bundle(`${name}-prelude.mjs`, `dev/${name}-prelude.ts`)),
  bundle("standalone.js", "standalone/command.ts"),
  bundle("standalone-script.js", "standalone/script.ts", {
    format: "iife",
    external: [],
    alias: { appduct: "./src/index.ts", "#host": "./src/hosts/page.ts", "#builtin": "./src/builtin/page/index.ts" },
    define: { IS_DEVELOPMENT: "true" },
    plugins: PAGE_BUILTINS.plugins,
  }),

  bundle("client.js", "client/index.ts"),
  bundle("playwright.js", "playwright/index.ts", { plugins: [shareErrors] }),
  ...["js", "mjs"].map((extension) => bundle(`testing.${extension}`, "testing/index.ts")),
  bundle("appduct-types.js", "typegen/command.ts", {
    banner: { js: "#!/usr/bin/env node" },
    // The whole of Prettier holds every language. An alias covers a package's paths too, so those name themselves.
    alias: {
      prettier: "prettier/standalone",
      "prettier/standalone": "prettier/standalone",
      "prettier/plugins": "prettier/plugins",
    },
  }),
]);
chooser("node", NODE_IS_DEVELOPMENT);
chooser("react-native", "__DEV__");
// Jest's jsdom environment asks for "browser" and "require", and for no "development".
chooser("page", 'process.env.NODE_ENV === "test"');
writeFileSync(`${OUT}/react.inert.mjs`, "export function useAppductTool() {}\n");
// Metro gets one in place of a module that only tools import. Next.js gets the other, as a loader has filled it in.
for (const file of ["empty.js", "appduct-next-entry.js"]) writeFileSync(`${OUT}/${file}`, "");
writeFileSync(`${OUT}/LICENSES.md`, [...bundledPackages].sort().map(licenceOf).join("\n"));
execFileSync(process.execPath, ["../../node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
  stdio: "inherit",
});
