// The control socket of Windows, whose exchange needs no Windows to be tested.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type AddressInfo, type Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { dialLoopback, proof } from "../src/node/system/loopback";

interface Case {
  name: string;
  endpoint: { port: number; id: string; secret: string };
  callerNonce: string;
  daemonNonce: string;
  challenge: string;
  answer: string;
}

const fixture = readFileSync(join(import.meta.dirname, "../../../fixtures/control-proofs.json"), "utf8");
const { cases } = JSON.parse(fixture) as { cases: Case[] };
const NONCE = "d".repeat(32);

/** A listener that replies to the greeting. `heard` is all that it was sent, once the caller has closed. */
async function listen(reply: (socket: Socket, rightChallenge: string) => void) {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const endpoint = { port: (server.address() as AddressInfo).port, id: "1".repeat(32), secret: "2".repeat(64) };
  const heard = new Promise<string>((resolve) =>
    server.on("connection", (socket) => {
      let text = "";
      socket.setEncoding("latin1").on("data", (data: string) => (text += data));
      socket.once("data", () => reply(socket, `${NONCE} ${proof(endpoint, "daemon", text.slice(41, 73), NONCE)}\n`));
      socket.on("error", () => undefined).on("close", () => resolve(text));
    }),
  );
  return { endpoint, saved: JSON.stringify(endpoint), heard };
}

test.each(cases)("the proofs for $name", ({ endpoint, callerNonce, daemonNonce, challenge, answer }) => {
  expect(`${daemonNonce} ${proof(endpoint, "daemon", callerNonce, daemonNonce)}\n`).toBe(challenge);
  expect(`${proof(endpoint, "caller", callerNonce, daemonNonce)}\n`).toBe(answer);
});

test("a listener that proves itself is answered", async () => {
  const { endpoint, saved, heard } = await listen((socket, challenge) => {
    socket.write(challenge.slice(0, 40), () => setTimeout(() => socket.write(challenge.slice(40)), 10));
  });
  (await dialLoopback(saved, {})).end();
  const [greeting = "", answer] = (await heard).split("\n");
  expect(answer).toBe(proof(endpoint, "caller", greeting.slice(41), NONCE));
});

test.each<[string, string, (socket: Socket, challenge: string) => void]>([
  ["gives a wrong proof", "ECONNREFUSED", (socket, challenge) => socket.write(`e${challenge.slice(1)}`)],
  ["says more than its proof", "ECONNREFUSED", (socket, challenge) => socket.write(`${challenge}{}\n`)],
  ["hangs up", "ECONNREFUSED", (socket) => socket.end()],
  ["is silent", "ETIMEDOUT", () => undefined],
])("a listener that %s gets only the greeting", async (_, code, reply) => {
  const { saved, heard } = await listen(reply);
  await expect(dialLoopback(saved, { seconds: code === "ETIMEDOUT" ? 0.5 : 30 })).rejects.toMatchObject({ code });
  expect(await heard).toMatch(/^appduct 1{32} [\da-f]{32}\n$/);
});

test.each(["", "[]", '{"port": 0, "id": "", "secret": ""}', '{"port": 80}'])("%j names no daemon", async (saved) => {
  await expect(dialLoopback(saved, {})).rejects.toMatchObject({ code: "ECONNREFUSED" });
});
