import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { networkInterfaces } from "node:os";

// How the Android emulator and Genymotion name the computer that runs them.
const EMULATOR_HOSTS = ["10.0.2.2", "10.0.3.2"];
const PROXY_HEADERS = ["forwarded", "via", "x-real-ip", "cf-connecting-ip"];

export type Admission =
  | { refusal: string }
  /** `peer` is undefined for one that is shown to be on this machine. */
  | { refusal?: undefined; peer: string | undefined };

/**
 * Decides who an upgrade request is from. Headers can make a peer less trusted, and never more. `hasReadCode` says that
 * it has shown a secret from the server's own scripts, which lets in a page of another origin.
 */
export function identify(
  request: IncomingMessage,
  allowsHost: (name: string) => boolean,
  hasReadCode = false,
): Admission {
  const { host = "", origin } = request.headers;
  const name = hostName(host);
  if (name === undefined) return { refusal: "its Host is malformed" };
  if (!isIP(name) && !isLocalhost(name) && !allowsHost(name)) return { refusal: `the Host ${name} is not allowed` };

  const address = unmapped(request.socket.remoteAddress ?? "");
  const fromHere = isThisMachine(address);
  // Only a proxy on this machine is believed.
  const publicHost = (fromHere && listed(request, "x-forwarded-host")[0]) || host;
  const isCrossOrigin = origin !== undefined && !isOriginOf(publicHost, origin) && !isOriginOf(host, origin);
  const site = isCrossOrigin && hasReadCode ? hostName(/^https?:\/\/(.*)/.exec(origin)?.[1] ?? "") : undefined;
  if (isCrossOrigin && site === undefined) return { refusal: "its Origin is another site" };

  const publicName = hostName(publicHost);
  if (publicName === undefined) return { refusal: "its X-Forwarded-Host is malformed" };
  const client = fromHere ? forwardedClient(request, address) : address;
  // A server with open CORS lets any site read its scripts.
  if (site !== undefined && !namesThisMachineItself(site)) return { peer: `${client ?? address}@${site}` };
  const foreignName = [publicName, name].find((each) => !namesThisMachine(each));
  if (foreignName === undefined) return { peer: client };
  // To allow a peer under one name must not let in a site that points another name here.
  return { peer: (client ?? address) + (isIP(foreignName) ? "" : `@${foreignName}`) };
}

/** Who a local proxy speaks for: undefined when there is no proxy, or its client is on this machine too. */
function forwardedClient(request: IncomingMessage, proxy: string): string | undefined {
  const hops = listed(request, "x-forwarded-for").map(unmapped);
  if (hops.length === 0) return PROXY_HEADERS.some((header) => header in request.headers) ? proxy : undefined;
  // Each proxy appends its own client, so what comes before the last stranger is that stranger's word.
  const stranger = hops.findLast((hop) => !isThisMachine(hop));
  return stranger === undefined || (isIP(stranger) && !stranger.includes("%")) ? stranger : proxy;
}

function listed(request: IncomingMessage, header: string): string[] {
  const value = request.headers[header];
  return value === undefined
    ? []
    : String(value)
        .split(",")
        .map((item) => item.trim());
}

/** A Host header without its port. It is shown in a command to paste, so it holds nothing that a shell acts on. */
function hostName(host: string): string | undefined {
  const [, name, ipv6] = /^(?:([\w.-]{1,253})|\[([\da-f:.]{2,45})\])(?::\d{1,5})?$/.exec(host.toLowerCase()) ?? [];
  return ipv6 !== undefined && isIP(ipv6) ? ipv6 : name;
}

function isOriginOf(host: string, origin: string): boolean {
  try {
    const url = new URL(origin);
    return /^https?:$/.test(url.protocol) && url.host === new URL(`${url.protocol}//${host}`).host;
  } catch {
    return false;
  }
}

/** Any other name may be a tunnel's, or a site's that points its DNS here. */
function namesThisMachine(name: string): boolean {
  return namesThisMachineItself(name) || EMULATOR_HOSTS.includes(name);
}

/** Outside an emulator, its name for this computer may be another machine's. */
function namesThisMachineItself(name: string): boolean {
  return isLocalhost(name) || name === "0.0.0.0" || isThisMachine(name);
}

function isLocalhost(name: string): boolean {
  return name === "localhost" || name.endsWith(".localhost");
}

function isThisMachine(address: string): boolean {
  if (address === "::1" || (isIP(address) === 4 && address.startsWith("127."))) return true;
  return Object.values(networkInterfaces()).some((each) => each?.some((own) => own.address === address));
}

function unmapped(address: string): string {
  return address.replace(/^::ffff:(?=\d+\.)/, "");
}
