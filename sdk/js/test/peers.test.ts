import type { IncomingMessage } from "node:http";
import { expect, test } from "vitest";
import { identify } from "../src/relay/peers";

const LAN = "203.0.113.7";

function from(remoteAddress: string, headers: Record<string, string>, hasReadCode = false) {
  const request = { socket: { remoteAddress }, headers: { host: "localhost:5173", ...headers } };
  return identify(request as unknown as IncomingMessage, (name) => name.endsWith(".shop.test"), hasReadCode);
}

test.each<[string, Record<string, string>, string | undefined]>([
  ["127.0.0.1", {}, undefined],
  ["::1", { host: "[::1]:5173", origin: "http://[::1]:5173" }, undefined],
  ["::ffff:127.0.0.1", { host: "10.0.2.2:8081", origin: "http://10.0.2.2:8081" }, undefined],
  ["127.0.0.1", { host: "shop.localhost:443", origin: "https://shop.localhost", "x-forwarded-for": "::1" }, undefined],
  [`::ffff:${LAN}`, { host: "203.0.113.1:8081" }, LAN],
  ["2001:db8::7", { host: "[2001:db8::1]:8081" }, "2001:db8::7"],
  [LAN, { "x-forwarded-for": "127.0.0.1", "x-forwarded-host": "localhost" }, LAN],
  [LAN, { host: "a.shop.test" }, `${LAN}@a.shop.test`],
  ["127.0.0.1", { host: "a.shop.test" }, "127.0.0.1@a.shop.test"],
  ["127.0.0.1", { host: "203.0.113.1:8081" }, "127.0.0.1"],
  ["127.0.0.1", { "x-forwarded-for": `127.0.0.1, 203.0.113.9, ${LAN}, 127.0.0.1` }, LAN],
  ["127.0.0.1", { "x-forwarded-for": "$(reboot)" }, "127.0.0.1"],
  ["127.0.0.1", { forwarded: `for=${LAN}` }, "127.0.0.1"],
  ["127.0.0.1", { "x-forwarded-for": LAN, "x-forwarded-host": "t.test", origin: "https://t.test" }, `${LAN}@t.test`],
])("from %s with %j, the peer is %s", (address, headers, peer) => {
  expect(from(address, headers)).toEqual({ peer });
});

test.each<[string, Record<string, string>, string]>([
  ["127.0.0.1", { origin: "http://localhost:3000" }, "Origin"],
  ["127.0.0.1", { origin: "https://other.test" }, "Origin"],
  ["127.0.0.1", { origin: "null" }, "Origin"],
  [LAN, { origin: "https://other.test", "x-forwarded-host": "other.test" }, "Origin"],
  ["127.0.0.1", { host: "other.test:5173", origin: "http://other.test:5173" }, "Host other.test"],
  ["127.0.0.1", { host: "127.0.0.1.other.test" }, "not allowed"],
  ["127.0.0.1", { host: "" }, "malformed"],
  ["127.0.0.1", { host: "$(reboot).shop.test" }, "malformed"],
  ["127.0.0.1", { "x-forwarded-host": "a;b" }, "malformed"],
])("from %s with %j, it is refused: %s", (address, headers, cause) => {
  expect(from(address, headers).refusal).toContain(cause);
});

test.each<[string, string, object]>([
  ["127.0.0.1", "http://localhost:8000", { peer: undefined }],
  ["127.0.0.1", "http://[::1]:8000", { peer: undefined }],
  ["127.0.0.1", "https://shop.test", { peer: "127.0.0.1@shop.test" }],
  ["127.0.0.1", "http://10.0.2.2", { peer: "127.0.0.1@10.0.2.2" }],
  [LAN, "http://localhost:8000", { peer: LAN }],
  ["127.0.0.1", "null", { refusal: "its Origin is another site" }],
  ["127.0.0.1", "http://$(reboot)", { refusal: "its Origin is another site" }],
])("from %s, a page of %s that has read the server's scripts gets %j", (address, origin, admission) => {
  expect(from(address, { origin }, true)).toEqual(admission);
});
