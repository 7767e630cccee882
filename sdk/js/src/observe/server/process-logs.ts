// A dev server's process has two clients: the plugin's, and the one that server code gets from the SDK. They share one
// set of hooks, so that nothing is recorded twice.
import type { Client } from "../../core/client";
import type { LogEntry, Logs } from "../../core/logs";
import type { Observer } from "../observer";
import { watchFrameworks } from "./frameworks";
import { watchSentRequests } from "./sent";
import { ServedRequests } from "./served";

/** The logs that need no `observe()`. */
const OF_THE_APPS_OWN = /^(log|store)\b/;

export interface DevServerSession {
  readonly client: Client;
  isNoise(entry: LogEntry): boolean;
  /** Runs `action` in none of the framework's async contexts. */
  outside(action: () => void): void;
}

class ProcessLogs {
  /** The first to start, whose hooks are in place. */
  observer: Observer | undefined;
  requests: ServedRequests | undefined;
  private app: Client | undefined;
  private appObserves = false;
  private devServer: DevServerSession | undefined;

  addApp(client: Client): void {
    this.app = client;
    this.routeLogsOf(client);
  }

  addDevServer(session: DevServerSession): void {
    this.devServer = session;
    this.routeLogsOf(session.client);
  }

  /** Hooks the servers for the first observer of the process, and says whether this is the one. */
  claimHooks(observer: Observer): boolean {
    this.appObserves ||= observer.client === this.app;
    if (this.observer) return false;
    this.observer = observer;
    this.requests = new ServedRequests(observer);
    watchFrameworks(observer, this.requests);
    watchSentRequests(observer, this.requests);
    return true;
  }

  private routeLogsOf({ run: { logs } }: Client): void {
    logs.router = (entry, keepIn) => this.route(entry, keepIn, logs);
  }

  private route(entry: LogEntry, keepIn: (logs: Logs) => void, origin: Logs): void {
    const { app, devServer } = this;
    if (devServer?.isNoise(entry)) return;
    const served = this.requests?.current;
    if (served) {
      entry.serving = served.id;
      served.hasLogs = true;
    }
    if (!devServer) return keepIn(origin);
    const isForApp = app?.source && (this.appObserves || OF_THE_APPS_OWN.test(entry.name));
    devServer.outside(() => keepIn((isForApp ? app : devServer.client).run.logs));
  }
}

/** Each copy of the SDK in a process, and the plugin's, gets the same one. */
export function processLogs(): ProcessLogs {
  return ((globalThis as Record<symbol, ProcessLogs | undefined>)[Symbol.for("appduct.logs")] ??= new ProcessLogs());
}
