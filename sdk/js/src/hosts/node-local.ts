// `connect()` with no link: a Node program finds this machine's daemon by itself.
import { existsSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, sep } from "node:path";
import { clearInterval, setInterval } from "node:timers";
import type { Client } from "../core/client";
import { failure, messageOf } from "../core/errors";
import { isObject } from "../core/json";
import { SuppliedSource, type Credentials } from "../core/source";
import { requireOwnPins, trustedEndpoint } from "../core/trust";
import type { AppName } from "../node/contract";
import { Locator } from "../node/locator";
import { isInUse } from "../node/state-dir";
import type { AppductError, ConnectOptions } from "../types";

/** Time is counted in ticks, so that a program which is busy for a while does not use up the daemon's time. */
const TICK_MS = 100;
const WAIT_MS = 2000;
const WAIT_FOR_A_START_MS = 30_000;
/** Enough for a daemon that answers, so that a short script's events reach it though nothing awaits `connect()`. */
const UNAWAITED_MS = 300;
const OPTION_TYPES: Record<string, string> = { alias: "string", stateDir: "string", dev: "boolean" };
const NOT_IN_USE =
  "Not connecting, since nobody uses appduct on this machine. To turn it on, run `appduct init` or set APPDUCT=on.";

function nearestPackage(dir: string): string | undefined {
  if (existsSync(join(dir, "package.json"))) return dir;
  return dir === dirname(dir) ? undefined : nearestPackage(dirname(dir));
}

/** The package of the program's script. A framework's own script says nothing of the project that it serves. */
function findProject(): string {
  const [, given = ""] = process.argv;
  // `node server` runs server.js, and `node .` the package's main file.
  const script = [given, `${given}.js`].find((path) => isAbsolute(given) && existsSync(path));
  const real = script && realpathSync(script);
  if (!real || real.split(sep).includes("node_modules")) return nearestPackage(process.cwd()) ?? process.cwd();
  return nearestPackage(real) ?? dirname(real);
}

function checkConnectOptions(options: unknown): void {
  const isKnown = ([key, value]: [string, unknown]) =>
    key in OPTION_TYPES && (value === undefined || typeof value === OPTION_TYPES[key]);
  if (!isObject(options) || options instanceof URL || !Object.entries(options).every(isKnown)) {
    throw failure(
      "invalid_link",
      "connect takes a link as a string, or an object with the strings alias and stateDir and the boolean dev.",
    );
  }
}

export async function localCredentials(
  client: Client,
  locator: Locator,
  app: AppName,
  alias?: string,
): Promise<Credentials> {
  const pins = client.options.pins ?? [];
  // Node finishes a TLS write on a later turn of its loop, which a process that is exiting never takes.
  const link = await locator.link(app, alias, pins.length > 0 ? "native" : "web");
  const endpoint = trustedEndpoint(link, pins, client.host);
  return { endpoint, sessionId: link.sessionId, token: link.token, isResume: false };
}

/** A promise that knows whether the program is waiting for its value. */
class Outcome extends Promise<boolean> {
  static override get [Symbol.species](): PromiseConstructor {
    return Promise;
  }

  whenAwaited: (() => void) | undefined;

  override then<Next = boolean, Caught = never>(
    next?: ((active: boolean) => Next | PromiseLike<Next>) | null,
    caught?: ((reason: unknown) => Caught | PromiseLike<Caught>) | null,
  ): Promise<Next | Caught> {
    if (next) this.whenAwaited?.();
    return super.then(next, caught);
  }
}

/** Asks the control socket for a link for every connection, for as long as the program runs. */
class LocalSession {
  readonly source = new SuppliedSource(() => this.nextCredentials(), { patient: true });
  private project: string | undefined;
  private locator: Locator | undefined;
  /** Why the latest try found no daemon. */
  private problem: string | undefined;
  private hasComplained = false;

  constructor(
    private readonly client: Client,
    readonly options: ConnectOptions,
  ) {}

  /** Resolves to false if the session is not active soon. It goes on trying all the same. */
  waitBriefly(active: Promise<boolean>): Promise<boolean> {
    let resolve!: (isActive: boolean) => void;
    const outcome = new Outcome((given) => (resolve = given));
    let [waitedMs, limitMs, isAwaited] = [0, WAIT_MS, false];
    const ticks = setInterval(() => {
      waitedMs += TICK_MS;
      if (this.locator?.isStarting) limitMs = Math.min(waitedMs + WAIT_MS, WAIT_FOR_A_START_MS);
      if (waitedMs >= UNAWAITED_MS && !isAwaited) ticks.unref();
      if (waitedMs < limitMs && this.problem === undefined) return;
      settle(false);
      this.complain();
    }, TICK_MS);
    function settle(isActive: boolean): void {
      clearInterval(ticks);
      resolve(isActive);
    }
    outcome.whenAwaited = () => {
      isAwaited = true;
      ticks.ref();
    };
    void active.then(settle);
    return outcome;
  }

  private complain(): void {
    if (this.hasComplained) return;
    this.hasComplained = true;
    const cause = this.problem ?? "The daemon has not answered.";
    this.client.report(failure("connect_failed", `Not connected yet, and still trying in the background. ${cause}`));
  }

  private async nextCredentials() {
    const { client } = this;
    const { alias, stateDir } = this.options;
    try {
      this.project ??= findProject();
      this.locator ??= new Locator(this.project, stateDir);
      const app = { project: this.project, name: alias ?? (client.device.model || "device"), pid: process.pid };
      const credentials = await localCredentials(client, this.locator, app, alias);
      this.problem = undefined;
      return credentials;
    } catch (thrown) {
      this.problem = messageOf(thrown);
      throw thrown;
    }
  }
}

export function localConnector(client: Client): (options?: ConnectOptions) => Promise<boolean> {
  let session: LocalSession | undefined;
  return (options = {}) => {
    const pins = client.options.pins ?? [];
    try {
      checkConnectOptions(options);
      if (options.dev === false) return Promise.resolve(false);
      requireOwnPins(pins, client.host);
    } catch (error) {
      client.report(error as AppductError);
      return Promise.resolve(false);
    }
    const { alias, stateDir, dev = process.env.NODE_ENV === "development" } = options;
    // Many deployed programs do not set NODE_ENV, so that it is not "production" proves nothing.
    if (!dev && pins.length === 0 && !isInUse(stateDir)) {
      if (!client.isUnwanted) client.warn(NOT_IN_USE);
      client.isUnwanted = true;
      return Promise.resolve(false);
    }
    // A module that is reloaded in place connects again.
    const current = session?.source === client.source ? session : undefined;
    if (current && current.options.alias === alias && current.options.stateDir === stateDir) {
      return current.waitBriefly(client.whenActive());
    }
    session = new LocalSession(client, { alias, stateDir });
    return session.waitBriefly(client.begin(session.source));
  };
}
