import type WebSocket from "ws";
import { authorityOf } from "../core/address";
import type { Link } from "../core/link";
import { parseObject } from "../core/json";
import { openWebSocket } from "../hosts/node-socket";
import { ControlError } from "../node/control-error";
import type { Locator } from "../node/locator";
import { withoutCancelledCalls } from "./cancels";
import { carry } from "./carry";
import { readClaim, type Claim } from "./claim";
import type { Project } from "./project";
import { MAX_SESSIONS_PER_PEER, Quota, type Seat } from "./quota";
import { PROJECT_MODEL } from "./route";

const POLICY_VIOLATION = 1008;
const TRY_AGAIN_LATER = 1013;
const CLAIM_TIMEOUT_MS = 10_000;
const DAEMON_TIMEOUT_MS = 15_000;
const ALIAS_OF_A_LINKED_PAGE = "web";

/** Takes each app's claim, and joins its socket to one of the daemon's. */
export class Switchboard {
  private readonly quotas = new Map<string | undefined, Quota>();

  constructor(
    private readonly project: Project,
    private readonly locator: Locator,
    private readonly tell: (line: string) => void,
  ) {}

  /** Resolves once the socket has closed, and all that it began is over. */
  async answer(app: WebSocket, peer: string | undefined): Promise<void> {
    const silence = setTimeout(() => app.close(POLICY_VIOLATION, "pre_claim_timeout"), CLAIM_TIMEOUT_MS);
    let work: Promise<void> | undefined;
    app.once("message", (data: Buffer) => {
      clearTimeout(silence);
      const claim = readClaim(data.toString());
      if (typeof claim === "string") return app.close(POLICY_VIOLATION, claim);
      app.once("message", () => app.close(POLICY_VIOLATION, "expected_ack_first"));
      work = this.putThrough(app, claim, peer).catch((error: Error) => this.turnAway(app, peer, error));
    });
    await new Promise((resolve) => app.once("close", resolve));
    clearTimeout(silence);
    await work;
  }

  private async putThrough(app: WebSocket, claim: Claim, peer: string | undefined): Promise<void> {
    const namedByProject = claim.device_model === PROJECT_MODEL;
    const model = namedByProject ? this.project.name : claim.device_model;
    // The prefix keeps a peer from naming a Node program of the same project.
    const name = `dev-server:${model ?? ""}`;
    const formerAlias = namedByProject ? ALIAS_OF_A_LINKED_PAGE : undefined;
    const quota = this.quotas.get(peer) ?? new Quota();
    this.quotas.set(peer, quota);
    let seat = quota.take(name);
    if (!seat) {
      await quota.forgetEnded(() => this.sessionIds());
      seat = quota.take(name);
    }
    if (!seat) throw new ControlError("too_many_sessions", `There are already ${MAX_SESSIONS_PER_PEER} sessions.`);
    try {
      await this.requirePeerRules();
      if (app.readyState !== app.OPEN) return;
      const link = await this.locator.link({ project: this.project.directory, name, peer, formerAlias });
      await join(app, { ...claim, device_model: model }, link, seat);
    } finally {
      seat.release();
      if (quota.isIdle && this.quotas.get(peer) === quota) this.quotas.delete(peer);
    }
  }

  /** A daemon that was left running through an upgrade would ignore `peer` and `formerAlias`, and let anyone in. */
  private async requirePeerRules(): Promise<void> {
    await this.locator.request("peers.list", {}).catch((error: ControlError) => {
      if (error.type !== "invalid_request") throw error;
      throw new Error(
        "The daemon is too old to take apps from a dev server. Upgrade it, and run: appduct daemon restart",
      );
    });
  }

  private async sessionIds(): Promise<string[]> {
    const sessions = await this.locator.request("sessions.list", {});
    return sessions.map(({ sessionId }) => sessionId);
  }

  private turnAway(app: WebSocket, peer: string | undefined, error: Error): void {
    const type = error instanceof ControlError ? error.type : "";
    if (type === "peer_not_allowed") {
      this.tell(`An app at ${peer} is waiting to connect. If it is yours, run: appduct sessions allow ${peer}`);
    } else if (type === "too_many_sessions") {
      this.tell(
        `An app at ${peer ?? "localhost"} must wait. ${error.message} \`appduct sessions prune\` ends those that are away.`,
      );
    } else {
      this.tell(error.message);
    }
    app.close(TRY_AGAIN_LATER, ["peer_not_allowed", "too_many_sessions"].includes(type) ? type : "no_daemon");
  }
}

/** Claims the link for the app. Settles when the daemon's socket has closed. */
function join(app: WebSocket, claim: Claim, link: Link, seat: Seat): Promise<void> {
  return new Promise((resolve, reject) => {
    if (app.readyState !== app.OPEN) return resolve();
    const url = `wss://${authorityOf(link)}`;
    const pinRefused = () => reject(new Error(`The server at ${url} does not have the daemon's key.`));
    const daemon = openWebSocket({ url, pins: [link.pin!] }, pinRefused, { autoPong: false });
    const silence = setTimeout(() => daemon.terminate(), DAEMON_TIMEOUT_MS);
    daemon.on("error", () => undefined);
    daemon.on("close", () => {
      clearTimeout(silence);
      resolve();
    });
    daemon.on("open", () => {
      const credentials = { session_id: link.sessionId, token: link.token };
      daemon.send(JSON.stringify({ type: "session_claim", protocol_version: 2, ...claim, ...credentials }));
    });
    // The ack is awaited even if the app has left, since its session counts.
    daemon.once("message", (data: Buffer) => {
      clearTimeout(silence);
      const ack = parseObject(data.toString());
      seat.acked(String(ack?.session_id));
      if (app.readyState !== app.OPEN) return daemon.terminate();
      // With the real token, a peer could go to the daemon's own port, past the relay's rules.
      app.send(JSON.stringify({ ...ack, resume_token: "relay" }));
      app.removeAllListeners("message");
      daemon.off("close", refuse);
      carry(app, daemon);
      carry(daemon, app, withoutCancelledCalls);
    });
    daemon.on("close", refuse);

    function refuse(code: number, reason: Buffer): void {
      if (reason.length > 0) app.close(code, reason);
      else app.close(TRY_AGAIN_LATER, "no_daemon");
    }
  });
}
