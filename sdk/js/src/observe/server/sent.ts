// The requests that are sent with node:http and node:https, as those of axios and of most proxies are.
import { subscribe } from "node:diagnostics_channel";
import type { ClientRequest, IncomingMessage } from "node:http";
import { format } from "../format";
import { safely } from "../hooks";
import type { Observer } from "../observer";
import { begin, entryFor, sizeIn } from "../requests";
import type { ServedRequests } from "./served";

type Outcome = Parameters<typeof entryFor>[1];

interface Message {
  request: ClientRequest;
  response: IncomingMessage;
  error: Error;
}

function urlOf(request: ClientRequest): string {
  const { protocol, host, path } = request;
  // A forward proxy is given the whole URL.
  return path.startsWith("/") ? `${protocol}//${String(request.getHeader("host") ?? host)}${path}` : path;
}

export function watchSentRequests(observer: Observer, requests: ServedRequests): void {
  const endings = new WeakMap<ClientRequest, (outcome: Outcome) => void>();

  /** A request whose body is still being written may be answered, or fail, before Node announces its start. */
  function follow(request: ClientRequest): (outcome: Outcome) => void {
    const known = endings.get(request);
    if (known) return known;
    // A WebSocket is no request, and appduct's own sockets are WebSockets.
    let begun = request.hasHeader("upgrade") ? undefined : begin(observer, request.method, urlOf(request));
    const served = requests.current;
    function end(outcome: Outcome): void {
      const ended = begun;
      if (!ended) return;
      begun = undefined;
      observer.pending.end(ended);
      requests.within(served, () => observer.logs.record(entryFor(ended, outcome)));
    }
    endings.set(request, end);
    request.once("close", () => end("aborted"));
    return end;
  }

  const listen = (name: string, hear: (message: Message) => unknown) =>
    subscribe(`http.client.${name}`, (message) => safely(() => hear(message as Message)));
  // A kept-alive socket starts a request in the context of the one before, so the earlier signal is better. It is newer.
  for (const name of ["request.created", "request.start"]) listen(name, ({ request }) => follow(request));
  listen("response.finish", ({ request, response: { statusCode = 0, headers } }) => {
    if (statusCode >= 200) follow(request)({ status: statusCode, bytes: sizeIn(headers["content-length"] ?? null) });
  });
  listen("request.error", ({ request, error }) =>
    follow(request)(error.name === "AbortError" ? "aborted" : { failure: format([error]) }),
  );
}
