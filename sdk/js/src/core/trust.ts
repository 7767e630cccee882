import { formatAddress, scopeOf } from "./address";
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
  if (!host.development && host.transport.canPin && appPins.length === 0) {
    throw failure("untrusted_link", "A production build trusts only its own pins: pass them to configure({ pins }).");
  }
  if (pins.length === 0 && scope !== "loopback") {
    throw failure("untrusted_link", `The link names ${address} and has no pin. Without one only loopback is allowed.`);
  }
  const authority = `${link.address.length === 4 ? address : `[${address}]`}:${link.port}`;
  return { url: `${pins.length > 0 ? "wss" : "ws"}://${authority}`, pins };
}
