import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import type { Socket } from "node:net";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { parseLink, type Link } from "../core/link";
import type { AppName } from "./contract";
import { Control, type Method, type ParamsOf, type ResultOf } from "./control";
import { Unreachable } from "./control-error";
import { requireTurnedOn, StateDir } from "./state-dir";
import { system } from "./system";

const COMMAND_TIMEOUT_MS = 120_000;
const LINK_TTL_SECONDS = 30;
const LOOPBACK = "127.0.0.1";
const HOW_TO_INSTALL =
  "The `appduct` command, which runs the daemon, is not on PATH or in the project's .venv. " +
  "Install it with `pipx install .` in a clone of its repository.";

/** How a run of the `appduct` command ended. `failure` is empty if it succeeded. */
interface CommandOutcome {
  stdout: string;
  stderr: string;
  failure: string;
}

/** Work that is `inBackground` does not keep the process alive. */
interface Manner {
  inBackground?: boolean;
}

/** Finds the daemon, or starts one. */
export class Locator {
  readonly state: StateDir;
  /** Whether `appduct daemon start` is running. */
  isStarting = false;
  private reached = false;
  private started: Promise<string> | undefined;

  constructor(
    private readonly project: string,
    stateDir?: string,
  ) {
    this.state = new StateDir(stateDir);
  }

  /**
   * Rejects with a ControlError that says what to do. By default it starts no daemon after it has reached one, so that
   * an app which dials for ever does not undo `daemon stop`. A start that failed is not tried again.
   */
  async connect(start = !this.reached, manner: Manner = {}): Promise<Control> {
    const { sockets, mayStart } = this.state.locate();
    let control = await firstToAnswer(sockets, manner);
    let complaint = "";
    if (!control && mayStart && start) {
      complaint = await (this.started ??= this.start(manner));
      control = await firstToAnswer(sockets, manner);
    }
    if (!control) throw new Unreachable("absent", complaint || `No daemon is running at ${sockets[0]}.`);
    this.reached = true;
    this.started = undefined;
    return control;
  }

  /** A link that this process can follow, good for one connection of that app. */
  async link(app: AppName, alias?: string, transport: "native" | "web" = "native"): Promise<Link> {
    requireTurnedOn();
    const params = { addressOverride: LOOPBACK, forCaller: true, ttlSeconds: LINK_TTL_SECONDS, transport, alias, app };
    const { deepLinkPayload, endpoint, pin } = await this.request("link.create", params);
    const isPlain = transport === "web" && endpoint.address === LOOPBACK;
    return parseLink(`?appduct=${deepLinkPayload}${isPlain ? "" : `&pin=${encodeURIComponent(pin)}`}`);
  }

  /** One request, on a connection of its own. It is made for an app, so it never holds up that app's exit. */
  async request<M extends Method>(method: M, params: ParamsOf<M>): Promise<ResultOf<M>> {
    const control = await this.connect(undefined, { inBackground: true });
    try {
      return await control.request(method, params);
    } finally {
      control.close();
    }
  }

  /** Runs the command on this state directory. Throws at once when there is none, as it may be installed later. */
  run(args: string[], signal?: AbortSignal, { inBackground }: Manner = {}): Promise<CommandOutcome> {
    const command = findCommand(this.project);
    if (!command) throw new Unreachable("absent", HOW_TO_INSTALL);
    // The timer of execFile's own timeout keeps the process alive.
    const limit = inBackground
      ? { signal: AbortSignal.timeout(COMMAND_TIMEOUT_MS) }
      : { timeout: COMMAND_TIMEOUT_MS, signal };
    const options = { ...limit, windowsHide: true };
    return new Promise((resolve) => {
      const child = execFile(command, ["--state-dir", this.state.path, ...args], options, (error, stdout, stderr) => {
        const name = [command, ...args.slice(0, 2)].join(" ");
        resolve({ stdout, stderr, failure: error ? `\`${name}\` failed. ${stderr.trim() || error.message}` : "" });
      });
      if (inBackground) for (const handle of [child, ...(child.stdio as (Socket | null)[])]) handle?.unref();
    });
  }

  private start(manner: Manner): Promise<string> {
    const running = this.run(["daemon", "start"], undefined, manner);
    this.isStarting = true;
    return running.then(({ failure }) => failure).finally(() => (this.isStarting = false));
  }
}

async function firstToAnswer(sockets: string[], manner: Manner): Promise<Control | undefined> {
  for (const path of new Set(sockets)) {
    const control = await Control.open(path, manner);
    if (control) return control;
  }
  return undefined;
}

function findCommand(project: string): string | undefined {
  const onPath = (process.env.PATH ?? "").split(delimiter).filter((dir) => isAbsolute(dir));
  return [...onPath, ...virtualEnvs(project)].map((dir) => join(dir, system.command)).find(isProgram);
}

/** A monorepo keeps its .venv above the app. One in a shared folder, such as /tmp, could be anybody's. */
function virtualEnvs(project: string, dir = project): string[] {
  const programs = system.virtualEnvPrograms(dir, project);
  const above = dir === dirname(dir) ? [] : virtualEnvs(project, dirname(dir));
  return programs ? [programs, ...above] : above;
}

function isProgram(path: string): boolean {
  try {
    const status = statSync(path);
    return status.isFile() && system.mayRun(status);
  } catch {
    return false;
  }
}
