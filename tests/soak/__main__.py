"""Runs the trials of docs/soak.md."""

import argparse
import os
import signal
import sys
import time

from appduct.daemon.process import raise_open_file_limit
from tests.soak import churn, flood, fuzz, limits, restarts, sessions, websocket
from tests.soak.trial import Trial

# Each with the seconds after which its full form is given up.
TRIALS = {
    "restarts": (restarts.run, 900),
    "sessions": (sessions.run, 600),
    "flood": (flood.run, 300),
    "churn": (churn.run, 900),
    "fuzz": (fuzz.run, 900),
    "websocket": (websocket.run, 600),
    "limits": (limits.run, 600),
}
MOST_SECONDS_WHEN_SHORT = 300


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(TRIALS)}; default: all")
    parser.add_argument("--short", action="store_true", help="smaller trials, with no check on speed")
    parser.add_argument("--seed", type=int, default=1, help="for the restarts and the fuzzer")
    parser.add_argument("--fuzz-seconds", type=int, choices=range(1, 301), metavar="1..300", help="a target")
    options = parser.parse_args()
    if unknown := [name for name in options.trials if name not in TRIALS]:
        parser.error(f"there is no trial {unknown[0]!r}: choose from {', '.join(TRIALS)}")
    return options


def main():
    options = parse_options()
    for name in [name for name in os.environ if name.startswith("APPDUCT_")]:
        del os.environ[name]
    raise_open_file_limit()
    # So that a stopped run still ends its daemons.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    outcomes = []
    for name in options.trials or TRIALS:
        run, seconds = TRIALS[name]
        print(name)
        started = time.monotonic()
        outcomes.append(Trial(options).run(run, MOST_SECONDS_WHEN_SHORT if options.short else seconds))
        print(f"{name} {'passed' if outcomes[-1] else 'FAILED'} in {time.monotonic() - started:.0f} s\n")
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return not all(outcomes)


if __name__ == "__main__":
    sys.exit(main())
