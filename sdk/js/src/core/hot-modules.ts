import type { Disposer } from "../types";

/** One version of one of the app's modules. */
interface Version {
  /** What its text registers by name, such as "tool:log_in". */
  readonly keys: string[];
  readonly made: Map<string, { dispose: Disposer; atLoad: boolean }>;
}

/** The plugins put calls of these at the two ends of each module that imports the SDK. */
export interface Loading {
  /** The module's top level has run. */
  readonly end: () => void;
  /** The bundler has let go of the module. It may be about to run the next version. */
  readonly drop: () => void;
}

/** Knows which module made each registration, and withdraws those that a hot update has deleted. */
export class HotModules {
  private readonly versions = new Map<string, Version>();
  private loading: Version | undefined;

  constructor(private readonly later: (action: () => void) => void) {}

  begin(file: string, keys: string[]): Loading {
    const version: Version = { keys, made: new Map() };
    const stale: Disposer[] = [];
    this.versions.get(file)?.made.forEach((made, key) => {
      // What a function registered stays while its call does, since that function may not run again.
      if (!made.atLoad && keys.includes(key)) version.made.set(key, made);
      else stale.push(made.dispose);
    });
    this.versions.set(file, version);
    const outer = this.loading;
    this.loading = version;
    // A module that throws or awaits does not reach its end in this turn.
    void Promise.resolve().then(() => (this.loading = undefined));
    // The disposer of a name that has been registered again does nothing, so that name is never missing.
    const withdrawStale = () => stale.splice(0).forEach((dispose) => dispose());
    this.later(withdrawStale);
    return {
      end: () => {
        if (this.loading === version) this.loading = outer;
        withdrawStale();
      },
      drop: () => this.later(() => this.versions.get(file) === version && this.begin(file, []).end()),
    };
  }

  note(key: string, dispose: Disposer): void {
    const { loading } = this;
    const naming = [loading, ...this.versions.values()].filter((version) => version?.keys.includes(key));
    // Of two modules that name it, it cannot be told whose function has run.
    const owner = naming[0] === loading || naming.length === 1 ? naming[0] : undefined;
    const maker = naming.length === 0 ? loading : owner;
    maker?.made.set(key, { dispose, atLoad: maker === loading });
  }
}
