"""Times every feature through every interface, and checks each result. Prints Markdown."""

import argparse
import compileall
import os
import platform
import resource
from pathlib import Path

import appduct
from tests.bench.features import CASES, INTERFACES
from tests.bench.javascript import JAVASCRIPT, javascript_tables
from tests.bench.posting import SDKS
from tests.bench.python_costs import STARTUP, startup_table
from tests.bench.screen_job import SCREEN, screen_table
from tests.bench.servers import SERVERS, server_table
from tests.bench.tables import (
    INSPECTOR,
    SCALING,
    TYPESCRIPT,
    Plan,
    feature_table,
    inspector_table,
    posting_table,
    scaling_table,
    typescript_table,
)
from tests.bench.timing import HAS_CPU_CLOCKS, Effort

FEATURES = [*dict.fromkeys(case.feature for case in CASES), SCREEN]
OPEN_FILES = 4096


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    known = [*FEATURES, *INTERFACES, TYPESCRIPT, JAVASCRIPT, *SDKS, SERVERS, STARTUP, INSPECTOR, SCALING]
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"only these: {', '.join(known)}")
    parser.add_argument("--seed", type=int, default=1, help="for the inputs (default: 1)")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine (Linux only)")
    parser.add_argument(
        "--tiny", action="store_true", help="only see that it works: the figures mean nothing"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"unknown name {unknown[0]!r}: the names are {', '.join(known)}")
    if arguments.cpu and not HAS_CPU_CLOCKS:
        parser.error("--cpu needs Linux")
    return arguments


def prepare_process():
    # APPDUCT_SOCKET would send every client to the user's own daemon.
    for name in [name for name in os.environ if name.startswith("APPDUCT_")]:
        del os.environ[name]
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, OPEN_FILES), hard))
    # An installed command does not compile its modules as it starts.
    compileall.compile_dir(Path(appduct.__file__).parent, quiet=1)


def main():
    arguments = parse_arguments()
    prepare_process()

    def chosen(names):
        return [name for name in names if name in arguments.names] or names

    interfaces = chosen(
        [*INTERFACES, TYPESCRIPT, JAVASCRIPT, *SDKS, SERVERS, STARTUP, INSPECTOR, SCALING, SCREEN]
    )
    effort = Effort(seconds=0, runs=1) if arguments.tiny else Effort(seconds=0.7, runs=5)
    plan = Plan(arguments.seed, set(chosen(FEATURES)), interfaces, effort, arguments.cpu, arguments.tiny)
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"appduct {appduct.__version__}, Python {platform.python_version()}, {machine}, seed {plan.seed}.")
    tables = feature_table, typescript_table, javascript_tables, posting_table, inspector_table, scaling_table
    for table in (*tables, startup_table, server_table, screen_table):
        for line in table(plan):
            print(line, flush=True)


if __name__ == "__main__":
    main()
