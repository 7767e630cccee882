import type { IncomingMessage } from "node:http";
import { identify } from "../relay/peers";

/** Why a request gets nothing, if it is from a site that the developer only visits. */
export function refusalOf(request: IncomingMessage, allowsHost: (name: string) => boolean): string | undefined {
  const admission = identify(request, allowsHost, true);
  if (admission.refusal !== undefined) return `A request was refused, since ${admission.refusal}.`;
  const site = admission.peer?.split("@")[1];
  if (site === undefined || allowsHost(site)) return undefined;
  return `A page from ${site} was refused. If it is yours, run: appduct relay --allow-host ${site}`;
}
