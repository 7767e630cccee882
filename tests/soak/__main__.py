"""Runs the trials of docs/5-internals/soak.md."""

import argparse
import os
import signal
import sys

from appduct.system.serving import raise_open_file_limit
from tests.soak.programs import SDKS
from tests.soak.running import TRIALS, UNTIMED, run_beside_delivery, run_trial


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("trials", nargs="*", metavar="TRIAL", help=f"of {', '.join(TRIALS)}; default: all")
    parser.add_argument("--short", action="store_true", help="smaller trials, with no check on speed")
    parser.add_argument("--seed", type=int, default=1, help="for the faults and the fuzzer")
    parser.add_argument("--sdk", action="append", choices=SDKS, help="for delivery; default: all")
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
    names = options.trials or list(TRIALS)
    untimed = [name for name in names if name in UNTIMED]
    outcomes = run_beside_delivery(untimed, options) if untimed and "delivery" in names else {}
    outcomes |= {name: run_trial(name, options) for name in names if name not in outcomes}
    print("| Trial | Figure | Measured |\n| --- | --- | --- |")
    for name in names:
        for number, (label, value) in enumerate(outcomes[name].figures):
            print(f"| {'' if number else f'`{name}` '}| {label} | {value} |")
    passed = sum(outcome.has_passed for outcome in outcomes.values())
    print(f"\n{passed} passed, {len(outcomes) - passed} failed")
    return passed < len(outcomes)


if __name__ == "__main__":
    sys.exit(main())
