import { Alert, AppState, DevSettings, Linking, Platform, TurboModuleRegistry, type TurboModule } from "react-native";
import { createApi } from "../core/api";
import { Client } from "../core/client";
import type { Validator } from "../core/host";
import { isAppductLink } from "../core/link";
import { Pairing } from "../core/pairing";
import { shareApi } from "../core/shared";
import { LinkSource } from "../core/source";
import { NativeBridge } from "../native/bridge";
import { withObserve, type ObservingApi } from "../observe";
import { nativePlatform } from "../observe/react-native";
import type { Device } from "../types";
import { CONSENT_TITLE } from "./consent";
import { standardHost } from "./standard";
import { webSocketTransport } from "./web-socket";

/** The native socket writes on another thread, which a reload ends. */
const LAST_WRITES_MS = 100;

interface SourceCode extends TurboModule {
  getConstants(): { scriptURL?: string };
}

function thisDevice(): Device {
  if (Platform.OS === "android") {
    const { Manufacturer, Model, Release } = Platform.constants;
    return { manufacturer: Manufacturer, model: Model, os: `Android ${Release}` };
  }
  if (Platform.OS === "ios") {
    return { manufacturer: "Apple", model: Platform.isPad ? "iPad" : "iPhone", os: `iOS ${Platform.Version}` };
  }
  return { model: Platform.OS };
}

function isComputer(): boolean {
  if (Platform.OS === "android") return /^(sdk_g?phone|Android SDK built for)/.test(Platform.constants.Model);
  if (Platform.OS !== "ios") return Platform.OS === "macos" || Platform.OS === "windows";
  // Nothing tells a script that it is in the simulator, but no iPhone gets its code from loopback or from that folder.
  const scriptUrl = TurboModuleRegistry.get<SourceCode>("SourceCode")?.getConstants().scriptURL ?? "";
  return /^https?:\/\/(localhost|127\.0\.0\.1)[:/]|^file:.*\/CoreSimulator\//.test(scriptUrl);
}

function ask(address: string): Promise<boolean> {
  return new Promise((resolve) =>
    Alert.alert(
      CONSENT_TITLE,
      `A link asks this app to connect to ${address}, which could then call its tools and read its events. ` +
        "Allow it only if you just made that link.",
      [
        { text: "Don't allow", style: "cancel", onPress: () => resolve(false) },
        { text: "Allow", onPress: () => resolve(true) },
      ],
      { onDismiss: () => resolve(false) },
    ),
  );
}

/** A reload gives a script no notice, so the run leaves first, and the daemon holds calls for the next. */
function reload(client: Client): void {
  if (client.source instanceof LinkSource && !client.options.storage) {
    throw new Error("A reload would end this session. Connect through Metro, or give configure() a storage.");
  }
  client.hold(true);
  client.run.instance?.keep();
  // By then this call has its answer.
  client.host.clock.after(0, () => {
    client.leave();
    client.host.clock.after(LAST_WRITES_MS, () => DevSettings.reload("appduct"));
  });
}

function create(development: boolean): ObservingApi {
  const native = NativeBridge.ifLinked(development);
  const client = new Client({
    ...standardHost,
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    loadValidator: () => require("../validator") as Validator,
    development,
    isComputer: isComputer(),
    ask,
    device: thisDevice(),
    transport: native?.transport ?? webSocketTransport,
  });
  const pairing = new Pairing(client, { storesInstance: true });
  if (native) return native.takeOver(client, withObserve(createApi(client, pairing), client, nativePlatform));
  Linking.addEventListener("url", ({ url }) => {
    if (isAppductLink(url)) void pairing.openUrl(url);
  });
  // A system prompt over the app is "inactive" on iOS. On Android it is "background", and a call may be waiting for it.
  AppState.addEventListener("change", (state) => {
    if (state === "background") client.setBackground(true, Platform.OS === "android");
    if (state === "active") client.setBackground(false);
  });
  void pairing.launch(
    Promise.resolve(Linking.getInitialURL()).then(
      (url) => (url && isAppductLink(url) ? url : undefined),
      () => undefined,
    ),
    { repeats: true },
  );
  // DevSettings does nothing in a release build.
  return withObserve(
    createApi(client, pairing),
    client,
    nativePlatform,
    development ? () => reload(client) : undefined,
  );
}

export const start = (development: boolean): ObservingApi => shareApi(() => create(development));
