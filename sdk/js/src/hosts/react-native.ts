import { AppState, Linking, Platform } from "react-native";
import { createApi } from "../core/api";
import { Client } from "../core/client";
import { isAppductLink } from "../core/link";
import type { Appduct, Device } from "../types";
import { standardHost } from "./standard";
import { webSocketTransport } from "./web-socket";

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

export function start(development: boolean): Appduct {
  const client = new Client({ ...standardHost, development, device: thisDevice(), transport: webSocketTransport });
  Linking.addEventListener("url", ({ url }) => {
    if (isAppductLink(url)) void client.connect(url);
  });
  // "inactive" is a passing state, such as a system prompt over the app.
  AppState.addEventListener("change", (state) => {
    if (state === "background" || state === "active") client.setBackground(state === "background");
  });
  void client.launch(
    Promise.resolve(Linking.getInitialURL()).then(
      (url) => (url && isAppductLink(url) ? url : undefined),
      () => undefined,
    ),
  );
  return createApi(client);
}
