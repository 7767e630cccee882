// Usage: node metro.cjs PROJECT_DIR ENTRY OUT MODE, where MODE is development, production, opted-in or bare,
// and may end in "+plugin". With METRO_PORT set, it serves the project there and builds nothing.
const { join, resolve } = require("node:path");
const { getDefaultConfig, mergeConfig } = require("@react-native/metro-config");
const Metro = require("metro");

const [projectRoot, entry, out, variant] = process.argv.slice(2);
const [mode, plugin] = variant.split("+");
const modules = resolve(__dirname, "../../node_modules");
const buildModules = resolve(__dirname, "../../../../node_modules");
const defaults = getDefaultConfig(projectRoot);
const dev = mode === "development";
process.env.NODE_ENV = dev ? "development" : "production";

const config = mergeConfig(defaults, {
  maxWorkers: 1,
  reporter: { update() {} },
  watchFolders: [projectRoot, modules, buildModules, resolve(__dirname, "../../../../fixtures")],
  cacheStores: ({ FileStore }) => [new FileStore({ root: join(modules, ".cache/metro") })],
  fileMapCacheDirectory: join(out, ".."),
  resolver: {
    useWatchman: false,
    nodeModulesPaths: [modules],
    unstable_conditionNames: [
      ...defaults.resolver.unstable_conditionNames,
      ...(mode === "opted-in" ? ["appduct-live"] : []),
    ],
  },
  // Bare Hermes has none of the native modules that React Native's start-up code needs.
  serializer: mode === "bare" ? { getPolyfills: () => [], getModulesRunBeforeMainModule: () => [] } : {},
});

const wrap = plugin ? require(require.resolve("appduct/metro", { paths: [projectRoot] })).withAppduct : (same) => same;

const port = Number(process.env.METRO_PORT);
const running = port
  ? Metro.runServer(wrap(mergeConfig(config, { server: { port } })), { host: "127.0.0.1" })
  : Metro.runBuild(wrap(config), { entry, bundleOut: out, platform: "android", dev, minify: !dev });
running.catch((error) => {
  console.error(error);
  process.exit(1);
});
