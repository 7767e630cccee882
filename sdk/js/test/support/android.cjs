// Usage: node android.cjs BUNDLE_URL [PIPE]. Runs a development bundle, React Native's own JavaScript included.
// Only the native side is a stand-in: the bundle's URL, the phone's constants, timers, network, views and errors.
// The rest does nothing.
const { createContext, runInContext } = require("node:vm");
const WebSocket = require("ws");

const scriptURL = process.argv[2];
const screen = { width: 1080, height: 2400, scale: 2.6, fontScale: 1 };
const sockets = new Map();
const callable = new Map();
const constants = (values) => ({ getConstants: () => values });
const emit = (name, event) => phone.__rctDeviceEventEmitter.emit(name, event);

const report = (line) => console.log(`[native] ${line}`);
const views = require("./fabric.cjs")(report, emit);

const modules = {
  NativeDOMCxx: views.dom,
  DialogManagerAndroid: { showAlert: ({ title }) => report(`alert ${title}`) },
  NativeAnimatedModule: {
    startAnimatingNode: (id, node, { toValue }, done) => setTimeout(() => done({ finished: true, value: toValue })),
  },
  DeviceEventManager: { invokeDefaultBackPressHandler: () => report("left the app") },
  SourceCode: constants({ scriptURL }),
  PlatformConstants: constants({
    Manufacturer: "Google",
    Model: "Pixel 8",
    Release: "16",
    Version: 36,
    reactNativeVersion: { major: 0, minor: 86, patch: 3 },
  }),
  DeviceInfo: constants({ Dimensions: { window: screen, screen } }),
  AppState: constants({ initialAppState: "active" }),
  // Expo reads its manifest from whichever of these there is.
  ExponentConstants: { manifest: "{}" },
  ExpoUpdates: { manifest: {} },
  EXDevLauncher: { manifestString: "{}" },
  // Enough for Expo's own fetch to load. It sends nothing.
  ExpoFetchModule: { NativeResponse: class {} },
  NativeMicrotasksCxx: { queueMicrotask },
  NativePerformanceCxx: { now: () => performance.now() },
  // The test that calls `reload` launches the app again.
  DevSettings: { reloadWithReason: () => process.exit(0) },
  BlobModule: null,
  // With the pipe of a driver, appduct-react-native is linked.
  Appduct: process.argv[3] ? require("../native/module.cjs")(process.argv[3], process.stdin) : null,
  Networking: {
    sendRequest(method, url, id, headers, data, responseType) {
      const fail = (error) => emit("didCompleteNetworkResponse", [id, error.message, false]);
      void fetch(url, { method, headers, body: data.string }).then(async (response) => {
        emit("didReceiveNetworkResponse", [id, response.status, Object.fromEntries(response.headers), url]);
        emit("didReceiveNetworkData", [
          id,
          Buffer.from(await response.arrayBuffer()).toString(responseType === "base64" ? "base64" : "utf8"),
        ]);
        emit("didCompleteNetworkResponse", [id, null]);
      }, fail);
    },
  },
  WebSocketModule: {
    connect(url, protocols, options, id) {
      // React Native also looks for its DevTools on a fixed port, which is not the test's.
      if (new URL(url).host !== new URL(scriptURL).host) return;
      const socket = new WebSocket(url, { origin: new URL(url.replace(/^ws/, "http")).origin });
      sockets.set(id, socket);
      socket.on("open", () => emit("websocketOpen", { id }));
      socket.on("message", (data) => emit("websocketMessage", { id, type: "text", data: String(data) }));
      socket.on("error", () => undefined);
      socket.on("close", (code, reason) => {
        if (code === 1006) emit("websocketFailed", { id, message: "The connection was lost." });
        else emit("websocketClosed", { id, code, reason: String(reason) });
      });
    },
    send: (text, id) => sockets.get(id).send(text),
    close: (code, reason, id) => sockets.get(id)?.close(code, reason),
  },
};

const idle = (members = {}) =>
  new Proxy({ ...constants({}), ...members }, { get: (known, name) => known[name] ?? (() => undefined) });

const phone = createContext({
  RN$Bridgeless: true,
  RN$registerCallableModule: (name, load) => callable.set(name, load),
  nativeModuleProxy: new Proxy({}, { get: (_, name) => (modules[name] === null ? null : idle(modules[name])) }),
  expo: {
    modules: new Proxy({}, { get: (_, name) => idle(modules[name]) }),
    ...Object.fromEntries(
      ["EventEmitter", "NativeModule", "SharedObject", "SharedRef"].map((name) => [name, class {}]),
    ),
  },
  nativeFabricUIManager: views.uiManager,
  __nativeComponentRegistry__hasComponent: (name) => name !== "DebuggingOverlay",
  nativeLoggingHook: (line) => console.log(line),
  setTimeout,
  clearTimeout,
  setInterval,
  clearInterval,
  requestAnimationFrame: (draw) => setTimeout(() => draw(performance.now()), 16),
  cancelAnimationFrame: clearTimeout,
  // Hermes has these built in.
  atob,
  btoa,
  TextEncoder,
  HermesInternal: {
    hasPromise: () => true,
    enablePromiseRejectionTracker: ({ onUnhandled }) =>
      process.on("unhandledRejection", (reason) => onUnhandled(0, reason)),
  },
});
process.on("uncaughtException", (error) => phone.ErrorUtils.reportFatalError(error));

void fetch(scriptURL).then(async (response) => {
  runInContext(await response.text(), phone, { filename: scriptURL });
  const { hostname, port, pathname } = new URL(scriptURL);
  callable.get("HMRClient")().setup("android", pathname.slice(1), hostname, port, true, "http");
  const apps = phone.RN$AppRegistry;
  if (apps.getAppKeys().includes("main")) apps.runApplication("main", { rootTag: 1, initialProps: {}, fabric: true });
});
