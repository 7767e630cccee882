import { authorityOf, formatAddress, scopeOf } from "./address";
import { failure } from "./errors";
import type { Endpoint, Host } from "./host";
import type { Link } from "./link";

/** Where and how to connect for this link. Throws if the app must not. */
export function trustedEndpoint(link: Link, appPins: readonly string[], host: Host): Endpoint {
  const address = formatAddress(link.address);
  const scope = scopeOf(link.address);
  if (scope === "public") {
    throw failure("untrusted_link", `The link names the public address ${address}, not a private or loopback one.`);
  }
  const pins = appPins.length > 0 || link.pin === undefined ? appPins : [link.pin];
  if (pins.length > 0 && !host.transport.canPin) {
    const remedy = `${appPins.length > 0 ? "Remove the app's pins, and make" : "Make"} the link with --transport web.`;
    throw failure("cannot_pin", `This platform's WebSocket cannot check a pin. ${remedy}`);
  }
  requireOwnPins(appPins, host);
  if (pins.length === 0 && scope !== "loopback") {
    throw failure("untrusted_link", `The link names ${address} and has no pin. Without one only loopback is allowed.`);
  }
  return { url: `${pins.length > 0 ? "wss" : "ws"}://${authorityOf(link)}`, pins };
}

export function requireOwnPins(appPins: readonly string[], host: Host): void {
  if (!host.development && host.transport.canPin && appPins.length === 0) {
    throw failure("untrusted_link", "A production build trusts only its own pins: pass them to configure({ pins }).");
  }
}

/** Whether a person must allow a link that arrived by URL. `knownPins` are the app's own, or else its pairing's. */
export function needsConsent(link: Link, knownPins: readonly string[], host: Host): boolean {
  if (link.pin !== undefined && knownPins.includes(link.pin)) return false;
  return !(host.isComputer && scopeOf(link.address) === "loopback");
}
