// The Expo config plugin.
const {
  AndroidConfig,
  withAndroidManifest,
  withGradleProperties,
  withInfoPlist,
  withPodfile,
} = require("expo/config-plugins");

/**
 * @typedef {object} Options
 * @property {string} [scheme] A scheme for links, if the app has none to use.
 * @property {string[]} [pins] The daemon keys to trust, from `appduct daemon status`.
 * @property {boolean} [liveInRelease] Keeps the SDK in release builds, for QA. It needs `pins`.
 */
/** @typedef {import("expo/config").ExpoConfig} Config */

const PIN = /^sha256\/[A-Za-z0-9+/]{43}=$/;
const SCHEME = /^[a-z][a-z0-9+.-]*$/;
const PINS_META_DATA = "appduct.pins";
const GRADLE_OPT_IN = "appduct.liveInRelease";
const PODFILE_OPT_IN = "ENV['APPDUCT_LIVE_IN_RELEASE'] = '1'";
// Beside any of these, whatever its value, iOS ignores NSAllowsArbitraryLoads.
const NARROW_KEYS = ["NSAllowsLocalNetworking", "NSAllowsArbitraryLoadsForMedia", "NSAllowsArbitraryLoadsInWebContent"];

/** @type {import("expo/config-plugins").ConfigPlugin<Options | undefined>} */
module.exports = function withAppduct(config, options = {}) {
  const { scheme, pins, liveInRelease } = checked(options);
  const schemes = [config.scheme ?? []].flat();
  // Expo writes these into both projects.
  if (scheme && !schemes.includes(scheme)) config.scheme = [...schemes, scheme];
  // Read by appduct/metro, which then keeps the live JavaScript too.
  if (liveInRelease) config.extra = { ...config.extra, appductLiveInRelease: true };
  // A prebuild serves the store's build too, so an app that only connects through Metro gets no keys for links.
  if (scheme || pins.length > 0) config = withLocalNetwork(config);
  return withIos(withAndroid(config, pins, liveInRelease), pins, liveInRelease);
};

/** @param {Options} options */
function checked({ scheme, pins = [], liveInRelease = false, ...unknown }) {
  /** @param {string} problem */
  const refuse = (problem) => {
    throw new Error(`Invalid options for the plugin appduct-react-native: ${problem}.`);
  };
  for (const key of Object.keys(unknown)) refuse(`${key} is not one of scheme, pins and liveInRelease`);
  if (scheme !== undefined && !(typeof scheme === "string" && SCHEME.test(scheme))) {
    refuse("scheme must be a lower-case URL scheme, with no ://");
  }
  if (!Array.isArray(pins) || !pins.every((pin) => typeof pin === "string" && PIN.test(pin))) {
    refuse("pins must be a list of strings, each sha256/ and a base64 digest");
  }
  if (typeof liveInRelease !== "boolean") refuse("liveInRelease must be true or false");
  if (liveInRelease && pins.length === 0) refuse("liveInRelease needs pins, which `appduct daemon status` shows");
  return { scheme, pins, liveInRelease };
}

/** @param {Config} config */
function withLocalNetwork(config) {
  return withInfoPlist(config, (mod) => {
    const plist = mod.modResults;
    plist.NSLocalNetworkUsageDescription ??= "Connects to development tools on your computer.";
    const security = Object(plist.NSAppTransportSecurity);
    // An app that may load anything already reaches the daemon, and the added key would take the rest away.
    const allowsAnything = security.NSAllowsArbitraryLoads && !NARROW_KEYS.some((key) => key in security);
    if (!allowsAnything) plist.NSAppTransportSecurity = { ...security, NSAllowsLocalNetworking: true };
    return mod;
  });
}

// Each of these also removes what an earlier prebuild wrote, so that a QA build's opt-in cannot reach a store build.

/** @type {(config: Config, pins: string[], liveInRelease: boolean) => Config} */
function withAndroid(config, pins, liveInRelease) {
  const { Manifest } = AndroidConfig;
  config = withAndroidManifest(config, (mod) => {
    const application = Manifest.getMainApplicationOrThrow(mod.modResults);
    Manifest.removeMetaDataItemFromMainApplication(application, PINS_META_DATA);
    if (pins.length > 0) Manifest.addMetaDataItemToMainApplication(application, PINS_META_DATA, pins.join(","));
    return mod;
  });
  return withGradleProperties(config, (mod) => {
    mod.modResults = mod.modResults.filter((item) => item.type !== "property" || item.key !== GRADLE_OPT_IN);
    if (liveInRelease) mod.modResults.push({ type: "property", key: GRADLE_OPT_IN, value: "true" });
    return mod;
  });
}

/** @type {(config: Config, pins: string[], liveInRelease: boolean) => Config} */
function withIos(config, pins, liveInRelease) {
  config = withInfoPlist(config, (mod) => {
    delete mod.modResults.AppductPins;
    if (pins.length > 0) mod.modResults.AppductPins = pins;
    return mod;
  });
  return withPodfile(config, (mod) => {
    const rest = mod.modResults.contents.split("\n").filter((line) => line.trim() !== PODFILE_OPT_IN);
    mod.modResults.contents = (liveInRelease ? [PODFILE_OPT_IN, ...rest] : rest).join("\n");
    return mod;
  });
}
