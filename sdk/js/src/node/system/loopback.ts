// The control socket over loopback TCP, in which each end proves that it knows a secret. See docs/4-reference/control.md.
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { connect, type Socket } from "node:net";
import { clearTimeout, setTimeout } from "node:timers";
import { parseObject } from "../../core/json";

const CHALLENGE_BYTES = 98;
const NONCE_DIGITS = 32;

interface Endpoint {
  port: number;
  id: string;
  secret: string;
}

const systemError = (code: string) => Object.assign(new Error(code), { code });

export const refusal = (): Error => systemError("ECONNREFUSED");

export function proof({ port, secret }: Endpoint, role: string, callerNonce: string, daemonNonce: string): string {
  return createHmac("sha256", secret).update(`${role}:${port}:${callerNonce}:${daemonNonce}`).digest("hex");
}

function readEndpoint(text: string): Endpoint {
  const { port, id, secret } = parseObject(text) ?? {};
  const isPort = typeof port === "number" && Number.isInteger(port) && port > 0 && port < 65536;
  if (!isPort || typeof id !== "string" || typeof secret !== "string") throw refusal();
  return { port, id, secret };
}

/** Takes the text of `daemon.sock`. A listener that does not prove to be the daemon is sent only the greeting. */
export async function dialLoopback(saved: string, { inBackground = false, seconds = 10 }): Promise<Socket> {
  const endpoint = readEndpoint(saved);
  const nonce = randomBytes(NONCE_DIGITS / 2).toString("hex");
  const socket = connect({ host: "127.0.0.1", port: endpoint.port, noDelay: true });
  if (inBackground) socket.unref();
  const deadline = setTimeout(() => socket.destroy(systemError("ETIMEDOUT")), seconds * 1000).unref();
  try {
    socket.write(`appduct ${endpoint.id} ${nonce}\n`);
    const challenge = await readChallenge(socket);
    const daemonNonce = challenge.toString("latin1", 0, NONCE_DIGITS);
    const expected = Buffer.from(`${daemonNonce} ${proof(endpoint, "daemon", nonce, daemonNonce)}\n`, "latin1");
    if (challenge.length !== expected.length || !timingSafeEqual(challenge, expected)) throw refusal();
    socket.write(`${proof(endpoint, "caller", nonce, daemonNonce)}\n`);
    return socket;
  } catch (thrown) {
    socket.destroy();
    throw thrown;
  } finally {
    clearTimeout(deadline);
  }
}

function readChallenge(socket: Socket): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    let received = Buffer.alloc(0);
    socket.on("error", reject).on("close", () => reject(refusal()));
    socket.on("data", function take(data: Buffer) {
      received = Buffer.concat([received, data]);
      if (received.length < CHALLENGE_BYTES) return;
      socket.off("data", take);
      resolve(received);
    });
  });
}
